import { STATUS_CODES } from "node:http";
import { z } from "@hono/zod-openapi";
import { Failure, RpcError, stringifyJson } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { ErrorCode } from "@toolyard/mcp";
import { StoreError } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { HTTPException } from "hono/http-exception";
import { SignInNeeded } from "../../core/servers/state/sign-in-needed.ts";

export const Problem = z
  .object({
    title: z.string(),
    status: z.number(),
    detail: z.string(),
    code: z.string().describe("What went wrong, for programs: not_found, timeout, server_error and so on."),
    error: z
      .unknown()
      .optional()
      .describe(
        "With server_error, the JSON-RPC error that the server sent. With a 401, OAuth's error code.",
      ),
    signInUrl: z.string().optional().describe("With sign_in_needed, a link that works for the caller alone."),
    retryAfter: z
      .number()
      .optional()
      .describe("The seconds to wait, after a rate limit or a server's Retry-After."),
  })
  .openapi("Problem");

export type Problem = z.infer<typeof Problem>;

export const problems = {
  default: {
    description: "RFC 9457 problem details",
    content: { "application/problem+json": { schema: Problem } },
  },
};

function problem(status: number, code: string, detail: string): Problem {
  return { title: STATUS_CODES[status] ?? "Error", status, code, detail };
}

export function problemOf(failure: Failure): Problem {
  return {
    ...problem(failure.status, failure.kind, failure.message),
    ...(failure instanceof SignInNeeded && { signInUrl: failure.link }),
    retryAfter: failure.retryAfterSeconds,
  };
}

export function toProblem(error: unknown, log: Logger, requestId?: string): Problem {
  if (error instanceof Failure) return problemOf(error);
  if (error instanceof ConfigError) return problem(400, "invalid", error.message);
  if (error instanceof StoreError) return problem(503, "unavailable", error.message);
  if (error instanceof RpcError) {
    const status = error.error.code === ErrorCode.invalidParams ? 400 : 502;
    return {
      ...problem(status, "server_error", error.message),
      error: error.error,
      retryAfter: error.retryAfterSeconds,
    };
  }
  if (error instanceof HTTPException) {
    const detail =
      error.status === 415 ? 'Send the body as "Content-Type: application/json".' : error.message;
    return problem(error.status, "invalid", detail);
  }
  log.error({ err: error, requestId }, "a request failed unexpectedly");
  return problem(500, "internal", "Something went wrong in the gateway. Its log has the details.");
}

export function problemResponse(problem: Problem, challenge = 'Bearer realm="toolyard"'): Response {
  const headers: Record<string, string> = { "content-type": "application/problem+json" };
  if (problem.status === 401) {
    headers["www-authenticate"] = challenge;
    // OAuth clients show these two fields, and fail to parse a body without them.
    Object.assign(problem, { error: "invalid_token", error_description: problem.detail });
  }
  if (problem.status === 429 || problem.retryAfter !== undefined)
    headers["retry-after"] = String(problem.retryAfter ?? 1);
  return new Response(stringifyJson(problem), { status: problem.status, headers });
}
