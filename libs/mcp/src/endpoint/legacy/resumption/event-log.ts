import { type Allocation, MIB, sizeOf } from "@toolyard/base";
import { isRequest, isResponse, type Message } from "../../../messages.ts";

const MAX_EVENTS = 1000;
const MAX_BYTES = MIB;
/** One read returns about this much, so that it usually fits in a message that needs no key in the store. */
const PAGE_BYTES = 48 * 1024;

export interface LoggedEvent {
  sequence: number;
  message: Message;
  /** Marks the last response of the stream. */
  isFinal?: boolean;
}

/** The latest messages of one stream, numbered from 1. */
export class EventLog {
  readonly #entries: Array<{ event: LoggedEvent; size: number }> = [];
  #bytes = 0;
  /** An allocation cannot shrink, so the most that the log has held is what is counted. */
  #countedBytes = 0;
  #sequence = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** Adds a notification or a question, and drops old ones if the log is full or `memory` has no room. */
  append(message: Message, memory: Allocation): LoggedEvent {
    const event = this.#push(message);
    this.#trim(MAX_BYTES);
    const growth = this.#bytes - this.#countedBytes;
    if (growth <= 0) return event;
    if (memory.tryKeep(growth)) this.#countedBytes += growth;
    else this.#trim(this.#countedBytes);
    return event;
  }

  /** Adds the responses, which are never dropped. */
  appendFinal(responses: Message[]): LoggedEvent[] {
    return responses.map((response, index) => this.#push(response, index === responses.length - 1));
  }

  hasAfter(sequence: number): boolean {
    return (this.#entries.at(-1)?.event.sequence ?? 0) > sequence;
  }

  pageAfter(sequence: number): LoggedEvent[] {
    const page: LoggedEvent[] = [];
    let bytes = 0;
    for (const { event, size } of this.#entries) {
      if (event.sequence <= sequence) continue;
      bytes += size;
      if (bytes > PAGE_BYTES && page.length > 0) break;
      page.push(event);
    }
    return page;
  }

  #push(message: Message, isFinal?: boolean): LoggedEvent {
    const entry = { event: { sequence: ++this.#sequence, message, isFinal }, size: sizeOf(message) };
    this.#entries.push(entry);
    this.#bytes += entry.size;
    return entry.event;
  }

  /** Notifications go first and the newest question stays, because a call waits for a question's answer. */
  #trim(maxBytes: number): void {
    while (this.#entries.length > MAX_EVENTS || this.#bytes > maxBytes) {
      const index = this.#entries.findIndex(({ event }) => isNotification(event.message));
      if (index < 0 && this.#entries.length <= 1) return;
      const [dropped] = this.#entries.splice(Math.max(index, 0), 1);
      this.#bytes -= dropped?.size ?? 0;
    }
  }
}

function isNotification(message: Message): boolean {
  return !isRequest(message) && !isResponse(message);
}
