import { Writable } from "node:stream";
import { idleTurn, objectOf, readThrottle, type ThrottledRead } from "@toolyard/base";
import { parseMessage } from "../../transport/parse-message.ts";
import { MAX_MESSAGE_BYTES, type TransportEvents } from "../../transport/transport.ts";
import { parseReply, replyStartIn } from "./prefixed-reply.ts";
import { LINE_OMITTED, MAX_LINE_LENGTH, type StderrLog } from "./stderr-log.ts";

const NEWLINE = 0x0a;
/** After this many lines that are not messages, other work gets a turn. */
const OTHER_LINES_A_TURN = 500;
/** A reply after other text may be a logged copy, so the real one gets this long to come first. */
const PREFIXED_REPLY_MS = 100;

/** Takes a process's stdout, and passes on its messages in order. Its other lines go to the server's log. */
export class LineReader extends Writable {
  /** Set once the server has been sent a response, which it might log and we must not take for its own. */
  hasBeenAnswered = false;
  readonly #events: TransportEvents;
  readonly #log: StderrLog;
  readonly #throttle: ThrottledRead;
  readonly #prefixedIds = new Set<number>();
  #partial: Buffer[] = [];
  #partialBytes = 0;
  #otherLines: string[] = [];

  constructor(server: string, events: TransportEvents, log: StderrLog) {
    super();
    this.#events = events;
    this.#log = log;
    this.#throttle = readThrottle.open(server);
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    const reading = this.#read(chunk, 0);
    if (reading) void reading.then(done);
    else done();
  }

  override _destroy(_error: unknown, done: () => void): void {
    this.#partial = [];
    this.#throttle.end();
    done();
  }

  /** Returns a promise if the next chunk must wait. */
  #read(chunk: Buffer, from: number): Promise<unknown> | undefined {
    let start = from;
    for (let end = chunk.indexOf(NEWLINE, start); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const pause = this.#onLine(chunk.subarray(start, end));
      start = end + 1;
      if (pause) return pause.then(() => this.#read(chunk, start));
    }
    const pause = this.#otherLines.length > 0 ? this.#logOtherLines() : undefined;
    if (start === chunk.length || this.destroyed) return pause;
    this.#partialBytes += chunk.length - start;
    if (this.#partialBytes > MAX_MESSAGE_BYTES)
      return void this.#events.closed("sent a message over the limit of 64 MiB");
    this.#partial.push(chunk.subarray(start));
    return this.#throttle.add(chunk.length - start) ?? pause;
  }

  #onLine(last: Buffer): Promise<unknown> | undefined {
    const line = this.#partial.length === 0 ? last : Buffer.concat([...this.#partial.splice(0), last]);
    this.#partialBytes = 0;
    const parsed = parseMessage(line);
    return parsed instanceof Promise
      ? parsed.then((value) => this.#deliver(value, line))
      : this.#deliver(parsed, line);
  }

  #deliver(value: unknown, line: Buffer): Promise<void> | undefined {
    this.#throttle.end();
    if (value !== undefined && this.#events.message(value)) return undefined;
    const start = value === undefined && !this.hasBeenAnswered ? replyStartIn(line) : undefined;
    return start === undefined ? this.#addOtherLine(line) : this.#deliverPrefixed(line, start);
  }

  async #deliverPrefixed(line: Buffer, start: number): Promise<void> {
    const reply = await parseReply(line.subarray(start));
    const { id } = objectOf(reply);
    const isAwaited = this.#events.awaits(Number(id)) && !this.#prefixedIds.has(Number(id));
    if (isAwaited) {
      this.#prefixedIds.add(Number(id));
      setTimeout(() => {
        this.#prefixedIds.delete(Number(id));
        this.#events.message(reply);
      }, PREFIXED_REPLY_MS);
    }
    await this.#addOtherLine(isAwaited ? line.subarray(0, start) : line);
  }

  #addOtherLine(line: Buffer): Promise<void> | undefined {
    const text = line.length > MAX_LINE_LENGTH ? LINE_OMITTED : line.toString().trim();
    const count = this.#otherLines.push(text && `[stdout] ${text}`);
    return count < OTHER_LINES_A_TURN ? undefined : this.#logOtherLines();
  }

  #logOtherLines(): Promise<void> {
    this.#log.addLines(this.#otherLines.splice(0));
    return idleTurn();
  }
}
