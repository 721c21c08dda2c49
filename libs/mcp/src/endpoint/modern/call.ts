import type { IncomingHttpHeaders } from "node:http";
import { Failure, type JsonObject, objectOf } from "@toolyard/base";
import { clientNameIn } from "../../client-name.ts";
import { Meta, withoutHop } from "../../eras.ts";
import { isAtLeast, isLogLevel } from "../../log-levels.ts";
import type { Notification, Request } from "../../messages.ts";
import { PARAM_HEADER_PREFIX } from "../../mirrored-headers.ts";
import type { Caller } from "../../service.ts";
import type { HttpExchange } from "../state/context.ts";
import { requestStateCodec } from "./request-state.ts";
import { resumeCall, SuspendableCall } from "./suspendable-call.ts";
import { roundForModern } from "./translate.ts";

/** Passes a modern request to the service. A retry that answers a suspended call resumes that call. */
export function serveCall(exchange: HttpExchange, request: Request): Promise<JsonObject> {
  const { context, service, headers, reply, memory } = exchange;
  const { sealer, rpc } = context;
  const meta = objectOf(request.params?._meta);
  const level = meta[Meta.logLevel];
  const logLevel = isLogLevel(level) ? level : undefined;
  const stateCodec = requestStateCodec(sealer, service.owner, request);
  const { requestState, ...params } = withoutHop(request.params ?? {});
  const state = requestState === undefined ? undefined : stateCodec.open(requestState);

  // A call can span several HTTP requests, each with its own progress token and log level.
  function notify({ method, params: body }: Notification): void {
    const isWantedLog = method === "notifications/message" && logLevel && isAtLeast(body?.level, logLevel);
    if (method === "notifications/progress" && meta.progressToken !== undefined) {
      reply.send({ method, params: { ...body, progressToken: meta.progressToken } });
    } else if (isWantedLog || service.customNotifications?.includes(method)) {
      reply.send({ method, params: body });
    }
  }

  const suspendable = new SuspendableCall(rpc, stateCodec, memory);
  const { controller } = suspendable;
  reply.onDisconnect(() => controller.abort(new Failure("cancelled", "The client left.")));
  if (state && "parked" in state) {
    return resumeCall(rpc, state, objectOf(params.inputResponses), { signal: controller.signal, notify });
  }

  const caller: Caller = {
    affinity: service.affinity,
    requestId: service.requestId,
    capabilities: objectOf(meta[Meta.capabilities]),
    clientName: clientNameIn(meta[Meta.clientInfo]),
    logLevel,
    canRetryWithInput: true,
    memory,
    paramHeaders: paramHeadersOf(headers),
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    notify: (notification) => suspendable.notify(notification),
    ask: (round, signal) => suspendable.ask(roundForModern(round), signal),
  };
  return suspendable.start(notify, async () => {
    const forwarded = state ? { ...params, requestState: state.server } : params;
    const result = await service.handle(request.method, forwarded, caller);
    if (result.resultType !== "input_required" || typeof result.requestState !== "string") return result;
    return { ...result, requestState: stateCodec.seal({ server: result.requestState }) };
  });
}

function paramHeadersOf(headers: IncomingHttpHeaders): Record<string, string> {
  const found: Record<string, string> = {};
  for (const name in headers) {
    if (name.startsWith(PARAM_HEADER_PREFIX)) found[name] = String(headers[name]);
  }
  return found;
}
