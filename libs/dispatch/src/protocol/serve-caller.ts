import { Failure } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import type { RpcBus, RpcEndpoint } from "@toolyard/store";
import { type Call, refusalOf, type Subscriber } from "@toolyard/upstream";
import { CallerMessage } from "./messages.ts";

/** The other end of `RemoteCallers`. It passes on notifications and, if there is a `call`, questions. */
export function serveCaller(rpc: RpcBus, caller: CallerChannel | Subscriber, call?: Call): RpcEndpoint {
  return rpc.serve(async (sent, { signal }) => {
    const message = CallerMessage.parse(sent);
    if (message.type === "notify") return caller.notify(message.notification);
    // The worker has checked this too, but is not trusted to have.
    const questions = Object.values(message.round.inputRequests);
    if (!call || !("ask" in caller) || questions.some((question) => refusalOf(question, call)))
      throw new Failure("forbidden", "The caller may not be asked that.");
    return caller.ask(message.round, AbortSignal.any([signal, caller.signal]));
  });
}
