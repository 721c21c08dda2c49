/** The clock of one call. It runs only while the call is with its server. */
export class Deadline {
  readonly #ms: number;
  readonly #expire: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(ms: number, expire: () => void) {
    this.#ms = ms;
    this.#expire = expire;
  }

  /** Gives the call its whole time from now, and `extraMs` more. */
  start(extraMs = 0): void {
    this.stop();
    this.#timer = setTimeout(this.#expire, Math.min(this.#ms + extraMs, 2 ** 31 - 1));
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
