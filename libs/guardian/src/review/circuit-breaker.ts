const MAX_CONSECUTIVE_DENIALS = 3;
const MAX_TOTAL_DENIALS = 20;

/** Suspends the guardian once a caller appears to be probing it. */
export class CircuitBreaker {
  /** Why the breaker has tripped, if it has. It stays tripped until the process ends. */
  reason: string | undefined;
  #consecutiveDenials = 0;
  #totalDenials = 0;

  approved(): void {
    this.#consecutiveDenials = 0;
  }

  denied(): void {
    if (++this.#totalDenials >= MAX_TOTAL_DENIALS) this.reason ??= `${MAX_TOTAL_DENIALS} denials in all`;
    if (++this.#consecutiveDenials >= MAX_CONSECUTIVE_DENIALS)
      this.reason ??= `${MAX_CONSECUTIVE_DENIALS} denials in a row`;
  }
}
