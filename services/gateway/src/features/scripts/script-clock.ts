/** The timer of one script. It stands still while any of the script's calls waits for an approval. */
export class ScriptClock {
  readonly #expire: () => void;
  #waiting = 0;
  #msLeft: number;
  #startedAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(ms: number, expire: () => void) {
    this.#msLeft = ms;
    this.#expire = expire;
    this.#run();
  }

  countWaiting(change: 1 | -1): void {
    const wasPaused = this.#waiting > 0;
    this.#waiting += change;
    if (this.#isStopped || wasPaused === this.#waiting > 0) return;
    if (wasPaused) this.#run();
    else this.#pause();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #run(): void {
    this.#startedAt = performance.now();
    this.#timer = setTimeout(this.#expire, Math.max(0, this.#msLeft));
  }

  #pause(): void {
    clearTimeout(this.#timer);
    this.#msLeft -= performance.now() - this.#startedAt;
  }
}
