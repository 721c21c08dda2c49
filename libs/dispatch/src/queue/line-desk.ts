import { Failure } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import type { RpcBus, RpcEndpoint } from "@toolyard/store";
import { type Call, refusalOf, type Subscriber } from "@toolyard/upstream";
import { LineMessage } from "./wire.ts";

/** Brings a worker's notifications to the caller and, during a call, its questions. */
export function serveLine(
  board: RpcBus,
  { notify }: Subscriber,
  asking?: { call: Call; line: CallerChannel },
): RpcEndpoint {
  return board.serve(async (sent, { signal }) => {
    const message = LineMessage.parse(sent);
    if (message.type === "notify") return notify(message.notification);
    // The worker has checked this too, but is not trusted to have.
    const questions = Object.values(message.round.inputRequests);
    if (!asking || questions.some((question) => refusalOf(question, asking.call))) {
      throw new Failure("forbidden", "The caller may not be asked that.");
    }
    return asking.line.ask(message.round, AbortSignal.any([signal, asking.line.signal]));
  });
}
