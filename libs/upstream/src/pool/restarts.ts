import { backoffMs, Failure } from "@toolyard/base";

/** A crash or two is met with a prompt restart. */
const FREE_FAILURES = 2;
/** A failure this long ago is not part of the present run. */
const FORGOTTEN_MS = 120_000;

/** Keeps a process that fails again and again from being started again and again. */
export class Restarts {
  #failures = 0;
  #last = { at: 0, reason: "" };

  failed(reason: string): void {
    const now = Date.now();
    // Calls that start together and fail together count once.
    if (now < this.#nextTry()) return;
    this.#failures = now - this.#last.at > FORGOTTEN_MS ? 1 : this.#failures + 1;
    this.#last = { at: now, reason };
  }

  worked(): void {
    this.#failures = 0;
  }

  /** Throws the last failure while it is too soon to try again. */
  check(): void {
    if (Date.now() < this.#nextTry()) throw new Failure("unavailable", this.#last.reason);
  }

  #nextTry(): number {
    return this.#failures <= FREE_FAILURES ? 0 : this.#last.at + backoffMs(this.#failures - FREE_FAILURES);
  }
}
