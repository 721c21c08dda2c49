import { isObject, type JsonObject, objectOf } from "@toolyard/base";

/** What a server asks of the client during a call: elicitation, sampling or roots. */
export interface Question {
  method: string;
  params?: JsonObject;
}

/** Questions asked together, in the shape of a modern `input_required` result. */
export interface QuestionBatch extends JsonObject {
  inputRequests: Record<string, Question>;
}

/** The capabilities that a client would need to answer the question and has not declared. */
export function missingCapabilities(question: Question, declared: JsonObject): JsonObject | undefined {
  const params = objectOf(question.params);
  switch (question.method) {
    case "elicitation/create": {
      const mode = params.mode === "url" ? "url" : "form";
      return elicitationModes(declared).includes(mode) ? undefined : { elicitation: { [mode]: {} } };
    }
    case "sampling/createMessage": {
      if (params.tools === undefined) return declared.sampling ? undefined : { sampling: {} };
      return objectOf(declared.sampling).tools ? undefined : { sampling: { tools: {} } };
    }
    case "roots/list":
      return declared.roots ? undefined : { roots: {} };
    default:
      return { experimental: { [question.method]: {} } };
  }
}

function elicitationModes({ elicitation }: JsonObject): string[] {
  if (!isObject(elicitation)) return [];
  const modes = ["form", "url"].filter((mode) => mode in elicitation);
  // An empty capability predates modes, and means forms.
  return modes.length === 0 ? ["form"] : modes;
}
