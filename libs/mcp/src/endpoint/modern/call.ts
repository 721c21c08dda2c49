import type { IncomingHttpHeaders } from "node:http";
import { Failure, type JsonObject, objectOf } from "@toolyard/base";
import { HUB_HEADER, REVIEW } from "@toolyard/tunnel";
import { Meta, withoutHop } from "../../eras.ts";
import { isAtLeast, isLogLevel } from "../../log-levels.ts";
import type { Notification, Request } from "../../messages.ts";
import { PARAM_HEADER_PREFIX } from "../../mirrored-headers.ts";
import type { Round } from "../../questions.ts";
import type { Caller, Service } from "../../service.ts";
import type { Context } from "../context.ts";
import type { Reply } from "../reply.ts";
import { ParkableCall, resumeCall } from "./parking.ts";
import { requestStates } from "./request-state.ts";
import { questionForModern } from "./translate.ts";

/** Hands a modern request to the service or, if it answers a parked call's question, to that call. */
export function call(
  { sealer, switchboard }: Context,
  service: Service,
  request: Request,
  headers: IncomingHttpHeaders,
  reply: Reply,
): Promise<JsonObject> {
  const meta = objectOf(request.params?._meta);
  const level = meta[Meta.logLevel];
  const logLevel = isLogLevel(level) ? level : undefined;
  const states = requestStates(sealer, service.owner, request);
  const { requestState, ...params } = withoutHop(request.params ?? {});
  const state = requestState === undefined ? undefined : states.open(requestState);

  // Each leg of a call is a request of its own, with its own progress token and log level.
  function notify({ method, params: body }: Notification): void {
    if (method === "notifications/progress" && meta.progressToken !== undefined) {
      reply.send({ method, params: { ...body, progressToken: meta.progressToken } });
    } else if (method === "notifications/message" && logLevel && isAtLeast(body?.level, logLevel)) {
      reply.send({ method, params: body });
    } else if (method === REVIEW && headers[HUB_HEADER]) {
      reply.send({ method, params: body });
    }
  }

  const parkable = new ParkableCall(switchboard, states);
  const { controller } = parkable;
  reply.onLeave(() => controller.abort(new Failure("cancelled", "The client left.")));
  if (state && "parked" in state) {
    return resumeCall(switchboard, state, objectOf(params.inputResponses), {
      signal: controller.signal,
      notify,
    });
  }

  const caller: Caller = {
    affinity: service.affinity,
    requestId: service.requestId,
    capabilities: objectOf(meta[Meta.capabilities]),
    logLevel,
    retries: true,
    paramHeaders: paramHeadersOf(headers),
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    notify: (notification) => parkable.notify(notification),
    ask: (round, signal) => parkable.ask(roundForModern(round), signal),
  };
  return parkable.start(notify, async () => {
    const result = await service.handle(
      request.method,
      state ? { ...params, requestState: state.server } : params,
      caller,
    );
    if (result.resultType !== "input_required" || typeof result.requestState !== "string") return result;
    return { ...result, requestState: states.mint({ server: result.requestState }) };
  });
}

function roundForModern(round: Round): Round {
  const questions = Object.entries(round.inputRequests).map(([key, question]) => [
    key,
    questionForModern(question),
  ]);
  return { ...round, inputRequests: Object.fromEntries(questions) };
}

function paramHeadersOf(headers: IncomingHttpHeaders): Record<string, string> {
  const found: Record<string, string> = {};
  for (const name in headers) {
    if (name.startsWith(PARAM_HEADER_PREFIX)) found[name] = String(headers[name]);
  }
  return found;
}
