/** A count for each key. A key whose count returns to zero takes no memory. */
export class Counts {
  total = 0;
  readonly #byKey = new Map<string, number>();

  get(key: string): number {
    return this.#byKey.get(key) ?? 0;
  }

  add(key: string, change: number): void {
    this.total += change;
    const count = this.get(key) + change;
    if (count === 0) this.#byKey.delete(key);
    else this.#byKey.set(key, count);
  }
}
