import { Counts, MIB, memoryBudget } from "@toolyard/base";

/** With this much held, the smallest share of memory still has room for the largest request. */
const MAX_PERSON_BYTES = 4 * MIB;
const MAX_TOTAL_BYTES = 32 * MIB;

export interface BufferedStream {
  readonly address: string;
  /** Whose memory it takes. */
  readonly person: string;
  /** Whether its call has ended, and its client has not yet been sent the result. */
  readonly isUndelivered: boolean;
  /** Frees the buffer, which then removes itself. */
  discard(): void;
}

/** The buffers of this process's resumable streams. Those that have been delivered make room for newer ones. */
export class ReplayBuffers {
  readonly #byAddress = new Map<string, BufferedStream>();
  /** Oldest first, each with the function that stops counting it. */
  readonly #delivered = new Map<BufferedStream, () => void>();
  readonly #deliveredByPerson = new Map<string, Set<BufferedStream>>();
  readonly #deliveredBytes = new Counts();

  get hasUndelivered(): boolean {
    return [...this.#byAddress.values()].some(({ isUndelivered }) => isUndelivered);
  }

  has(address: string): boolean {
    return this.#byAddress.has(address);
  }

  add(buffer: BufferedStream): void {
    this.#byAddress.set(buffer.address, buffer);
  }

  /** Counts a delivered buffer against its person's memory. Returns false if there is no room for it. */
  keepDelivered(buffer: BufferedStream, bytes: number): boolean {
    const { person } = buffer;
    if (bytes > MAX_PERSON_BYTES) return false;
    const counts = this.#deliveredBytes;
    discardWhile(
      this.#deliveredByPerson.get(person) ?? [],
      () => counts.get(person) + bytes > MAX_PERSON_BYTES,
    );
    discardWhile(this.#delivered.keys(), () => counts.total + bytes > MAX_TOTAL_BYTES);
    const memory = memoryBudget.allocate(person);
    if (!memory.tryKeep(bytes)) return false;
    const own = this.#deliveredByPerson.get(person) ?? new Set();
    this.#deliveredByPerson.set(person, own.add(buffer));
    counts.add(person, bytes);
    this.#delivered.set(buffer, () => {
      memory.release();
      counts.add(person, -bytes);
      own.delete(buffer);
      if (own.size === 0) this.#deliveredByPerson.delete(person);
    });
    return true;
  }

  remove(buffer: BufferedStream): void {
    this.#byAddress.delete(buffer.address);
    this.#delivered.get(buffer)?.();
    this.#delivered.delete(buffer);
  }

  close(): void {
    for (const buffer of this.#byAddress.values()) buffer.discard();
  }
}

function discardWhile(buffers: Iterable<BufferedStream>, isFull: () => boolean): void {
  for (const buffer of buffers) {
    if (!isFull()) return;
    buffer.discard();
  }
}
