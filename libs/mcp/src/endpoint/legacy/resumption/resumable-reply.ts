import { isRequest, type Message, type Request, type Response } from "../../../messages.ts";
import type { CallReply } from "../../http/reply.ts";
import type { HttpExchange } from "../../state/context.ts";
import type { ActiveSession } from "../../state/sessions.ts";
import { acceptsPriming, mayResume } from "./client-support.ts";
import { eventIdOf, streamEventOf, streamIdOf } from "./event-ids.ts";
import { FIRST_READER, ReplayBuffer } from "./replay-buffer.ts";

/** Each event's id holds the ids and methods of its stream's requests, and must fit in a header. */
const MAX_REQUESTS_LENGTH = 2048;

/** The reply to a POST's requests, which is resumable if their client can resume. */
export function callReplyOf(
  exchange: HttpExchange,
  active: ActiveSession | undefined,
  messages: Message[],
): CallReply {
  if (!active || !mayResume(exchange, active.session)) return exchange.reply;
  const requests = messages.filter(isRequest);
  const length = requests.reduce((sum, { id, method }) => sum + String(id).length + method.length, 0);
  if (requests.length === 0 || length > MAX_REQUESTS_LENGTH) return exchange.reply;
  return new ResumableReply(exchange, active, requests);
}

/** It only passes a quick result on. A reply gets a buffer and event ids once it streams, or is slow. */
class ResumableReply implements CallReply {
  readonly #exchange: HttpExchange;
  readonly #active: ActiveSession;
  readonly #requests: Request[];
  readonly #onAbandon: (() => void)[] = [];
  #isAbandoned = false;
  #stream: { id: string; buffer: ReplayBuffer } | undefined;

  constructor(exchange: HttpExchange, active: ActiveSession, requests: Request[]) {
    this.#exchange = exchange;
    this.#active = active;
    this.#requests = requests;
    exchange.reply.onDisconnect(() => this.#stream ?? this.#abandon());
    if (acceptsPriming(exchange, active.session)) exchange.reply.onSlow(() => this.#makeResumable());
  }

  /** Calls the listener once the client has gone and can no longer resume. */
  onDisconnect(listener: () => void): void {
    if (this.#isAbandoned) listener();
    else this.#onAbandon.push(listener);
  }

  send(message: Message): void {
    this.#makeResumable();
    if (!this.#stream) return;
    const event = this.#stream.buffer.append(message);
    if (event) this.#exchange.reply.sendEvent(streamEventOf(this.#stream.id, event));
  }

  finish(response: Response | Response[], status?: number): void {
    if (this.#stream) this.#end([response].flat());
    else this.#exchange.reply.finish(response, status);
  }

  close(): void {
    if (this.#stream) this.#end([]);
    else this.#exchange.reply.close();
  }

  #makeResumable(): void {
    const { context, reply, memory } = this.#exchange;
    if (this.#stream || reply.closed) return;
    const buffer = new ReplayBuffer(context.rpc, context.replayBuffers, memory, {
      onResume: () => reply.close(),
      onAbandon: () => this.#abandon(),
    });
    const id = streamIdOf(context.sealer, this.#active.id, {
      address: buffer.address,
      requests: this.#requests,
    });
    this.#stream = { id, buffer };
    reply.onClose((isBroken) =>
      isBroken ? buffer.awaitResumption(FIRST_READER) : buffer.release(FIRST_READER),
    );
    reply.onDrop(() => buffer.discard());
    if (acceptsPriming(this.#exchange, this.#active.session)) reply.sendEvent({ id: eventIdOf(id, 0) });
  }

  #end(responses: Response[]): void {
    if (!this.#stream) return;
    const { id, buffer } = this.#stream;
    this.#exchange.reply.endStream(buffer.end(responses).map((event) => streamEventOf(id, event)));
  }

  #abandon(): void {
    this.#isAbandoned = true;
    for (const listener of this.#onAbandon) listener();
  }
}
