import { Failure } from "@toolyard/base";

const MAX_STREAMS = 20_000;
export const MAX_SUBSCRIPTIONS = 256;

export function tooManySubscriptions(): Failure {
  return new Failure("overloaded", `A client can subscribe to at most ${MAX_SUBSCRIPTIONS} resources.`);
}

/** The notification streams of this process. They never end by themselves, so shutdown ends them. */
export class OpenStreams {
  readonly #ends = new Set<() => void>();
  #closed = false;

  /** Returns a function that removes the stream. */
  add(end: () => void): () => void {
    if (this.#closed) throw new Failure("unavailable", "Toolyard is shutting down.");
    if (this.#ends.size >= MAX_STREAMS) {
      throw new Failure("overloaded", `The limit of ${MAX_STREAMS} open streams is reached.`);
    }
    this.#ends.add(end);
    return () => this.#ends.delete(end);
  }

  close(): void {
    this.#closed = true;
    for (const end of this.#ends) end();
  }
}
