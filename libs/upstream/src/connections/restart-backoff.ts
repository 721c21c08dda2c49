import { backoffMs, Failure } from "@toolyard/base";

const FAILURES_BEFORE_BACKOFF = 2;
/** A failure this long after the previous one starts the count again. */
const RESET_AFTER_MS = 120_000;

/** Delays the restart of a process that keeps failing. */
export class RestartBackoff {
  #failures = 0;
  #last = { at: 0, reason: "" };

  recordFailure(reason: string): void {
    const now = Date.now();
    // Calls that start together and fail together count once.
    if (now < this.#nextTry()) return;
    this.#failures = now - this.#last.at > RESET_AFTER_MS ? 1 : this.#failures + 1;
    this.#last = { at: now, reason };
  }

  recordSuccess(): void {
    this.#failures = 0;
  }

  /** Throws the last failure while it is too soon to try again. */
  throwIfTooSoon(): void {
    if (Date.now() < this.#nextTry()) throw new Failure("unavailable", this.#last.reason);
  }

  #nextTry(): number {
    return this.#failures <= FAILURES_BEFORE_BACKOFF
      ? 0
      : this.#last.at + backoffMs(this.#failures - FAILURES_BEFORE_BACKOFF);
  }
}
