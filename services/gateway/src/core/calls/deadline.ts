/** The timer of one call. It runs only while the call is with its server. */
export class Deadline {
  /** Whether progress gives the call more time. */
  readonly isRenewable: boolean;
  readonly #ms: number;
  readonly #maxMs: number;
  readonly #expire: (isAtMax: boolean) => void;
  #timer: NodeJS.Timeout | undefined;
  #startedAt = 0;
  #endsAt = 0;

  /** With `maxMs`, progress can extend the call to that total. */
  constructor(ms: number, expire: (isAtMax: boolean) => void, maxMs = 0) {
    this.isRenewable = maxMs > ms;
    this.#ms = ms;
    this.#maxMs = maxMs;
    this.#expire = expire;
  }

  /** Gives the call its whole time from now, and `extraMs` more. */
  start(extraMs = 0): void {
    this.#startedAt = performance.now();
    this.#expireIn(this.#ms + extraMs, false);
  }

  /** Restarts the timer after progress. It never shortens the time that is left. */
  renew(): void {
    if (!this.isRenewable || !this.#timer) return;
    const now = performance.now();
    const ms = Math.min(this.#ms, this.#startedAt + this.#maxMs - now);
    if (now + ms > this.#endsAt) this.#expireIn(ms, ms < this.#ms);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #expireIn(ms: number, isAtMax: boolean): void {
    clearTimeout(this.#timer);
    this.#endsAt = performance.now() + ms;
    this.#timer = setTimeout(this.#expire, Math.min(ms, 2 ** 31 - 1), isAtMax);
  }
}
