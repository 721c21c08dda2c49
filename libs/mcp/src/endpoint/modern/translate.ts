import { type ErrorObject, type JsonObject, mapValues, objectOf } from "@toolyard/base";
import { type Implementation, Meta } from "../../eras.ts";
import { ErrorCode } from "../../error-codes.ts";
import type { Outcome } from "../../messages.ts";
import { missingCapabilities, type Question, type QuestionBatch } from "../../questions.ts";

const CACHEABLE = new Set([
  "server/discover",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "resources/read",
]);

export function resultForModern(method: string, result: JsonObject, identity: Implementation): JsonObject {
  const stamped: JsonObject = {
    resultType: "complete",
    ...result,
    _meta: { ...objectOf(result._meta), [Meta.serverInfo]: identity },
  };
  if (stamped.resultType !== "complete" || !CACHEABLE.has(method)) return stamped;
  // What a caller may see depends on their token, so no shared cache may hold any of it.
  return { ttlMs: 0, ...stamped, cacheScope: "private" };
}

export function roundForModern(round: QuestionBatch): QuestionBatch {
  return { ...round, inputRequests: mapValues(round.inputRequests, questionForModern) };
}

export function questionForModern({ method, params }: Question): Question {
  if (params?.elicitationId === undefined) return { method, params };
  const { elicitationId: _elicitationId, ...rest } = params;
  return { method, params: rest };
}

/** Replaces the two error codes that the modern era forbids. */
export function errorForModern(error: ErrorObject, params: JsonObject, capabilities: JsonObject): Outcome {
  if (error.code === ErrorCode.resourceNotFound)
    return { error: { ...error, code: ErrorCode.invalidParams } };
  if (error.code !== ErrorCode.urlElicitationRequired) return { error };

  // This error means "visit these pages, then try again", which is what `input_required` says.
  const { elicitations } = objectOf(error.data);
  const questions = (Array.isArray(elicitations) ? elicitations : []).map((elicitation) =>
    questionForModern({ method: "elicitation/create", params: objectOf(elicitation) }),
  );
  const refused = Object.values(objectOf(params.inputResponses)).some(
    (answer) => objectOf(answer).action !== "accept",
  );
  const isAnswerable =
    questions.length > 0 && !questions.some((one) => missingCapabilities(one, capabilities));
  if (refused || !isAnswerable) return { error: { ...error, code: ErrorCode.internal } };
  return { result: { resultType: "input_required", inputRequests: { ...questions } } };
}
