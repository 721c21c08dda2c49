import { setTimeout as sleep } from "node:timers/promises";
import { Failure, packError } from "@toolyard/base";
import type { CallerChannel, QuestionBatch } from "@toolyard/mcp";
import type { RoundReply } from "../protocol/messages.ts";

const RETRY_MS = 250;

/** Asks a durable call's follower the questions that its worker reports, and sends the answers back. */
export class DurableQuestions {
  readonly #follower: CallerChannel;
  readonly #send: (round: string, reply: RoundReply) => Promise<unknown>;
  readonly #asking = new Map<string, AbortController>();

  constructor(follower: CallerChannel, send: (round: string, reply: RoundReply) => Promise<unknown>) {
    this.#follower = follower;
    this.#send = send;
  }

  /** Asks the rounds that are new, and withdraws those that are no longer open. */
  update(open: Record<string, QuestionBatch>): void {
    for (const [id, asking] of this.#asking) {
      if (Object.hasOwn(open, id)) continue;
      asking.abort(new Failure("cancelled", "The question was withdrawn."));
      this.#asking.delete(id);
    }
    for (const [id, round] of Object.entries(open)) if (!this.#asking.has(id)) void this.#ask(id, round);
  }

  async #ask(id: string, round: QuestionBatch): Promise<void> {
    const asking = new AbortController();
    this.#asking.set(id, asking);
    // If this gateway hands the call over, the question stays open for the next one to ask.
    const signal = AbortSignal.any([asking.signal, this.#follower.signal]);
    const reply = await this.#follower.ask(round, signal).then(
      (answers) => ({ answers }),
      (error) => ({ error: packError(error) }),
    );
    while (!signal.aborted) {
      if (
        await this.#send(id, reply).then(
          () => true,
          () => false,
        )
      )
        return;
      await sleep(RETRY_MS);
    }
  }
}
