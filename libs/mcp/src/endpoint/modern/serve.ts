import { type JsonObject, objectOf, RpcError } from "@toolyard/base";
import { clientNameIn } from "../../client-name.ts";
import { LEGACY_VERSIONS, Meta, MODERN_VERSION } from "../../eras.ts";
import { ErrorCode } from "../../error-codes.ts";
import type { Outcome, Request } from "../../messages.ts";
import { checkStandardHeaders } from "../../mirrored-headers.ts";
import { failedOutcome } from "../http/failed-outcome.ts";
import type { HttpExchange } from "../state/context.ts";
import { serveCall } from "./call.ts";
import { listen } from "./listen.ts";
import { errorForModern, resultForModern } from "./translate.ts";

const SUPPORTED_VERSIONS = [MODERN_VERSION, ...LEGACY_VERSIONS];

/** The errors that the specification gives an HTTP status of their own. */
const HTTP_STATUS = new Map<number, number>([
  [ErrorCode.methodNotFound, 404],
  [ErrorCode.headerMismatch, 400],
  [ErrorCode.missingCapability, 400],
  [ErrorCode.unsupportedVersion, 400],
]);

export async function serveModern(exchange: HttpExchange, request: Request): Promise<void> {
  const { context, service, headers, reply } = exchange;
  const { id, method, params = {} } = request;
  const meta = objectOf(params._meta);

  async function run(): Promise<JsonObject> {
    checkVersion(meta[Meta.version]);
    checkStandardHeaders(request, headers);
    if (method === "server/discover")
      return {
        supportedVersions: SUPPORTED_VERSIONS,
        ...(await service.describe(clientNameIn(meta[Meta.clientInfo]))),
      };
    if (method === "subscriptions/listen") return listen(exchange, request);
    return serveCall(exchange, request);
  }

  let outcome: Outcome;
  try {
    outcome = { result: await run() };
  } catch (error) {
    reply.passOnRetryAfter(error);
    outcome = failedOutcome(method, error, context.log, service.requestId);
  }
  if ("error" in outcome) outcome = errorForModern(outcome.error, params, objectOf(meta[Meta.capabilities]));
  if ("error" in outcome) reply.finish({ id, ...outcome }, HTTP_STATUS.get(outcome.error.code));
  else reply.finish({ id, result: resultForModern(method, outcome.result, context.identity) });
}

function checkVersion(requested: unknown): void {
  if (requested === MODERN_VERSION) return;
  throw new RpcError({
    code: ErrorCode.unsupportedVersion,
    message: "Unsupported protocol version",
    data: { supported: SUPPORTED_VERSIONS, requested },
  });
}
