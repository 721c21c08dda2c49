import { Counts } from "../counts.ts";
import { deferred } from "../waiting.ts";
import { MIB, memoryBudget } from "./budget.ts";

/** A message that is still smaller than this is never held back. */
const FREE_BYTES = MIB;

/** One source of messages, such as a server's output. */
export interface ThrottledRead {
  /** Counts more of the current message. If this returns a promise, read no more until it resolves. */
  add(bytes: number): Promise<void> | undefined;
  /** The message has been passed on or given up. The next one may follow. */
  end(): void;
}

/**
 * Bounds the memory of large messages that are still arriving, by making their sources take turns. The
 * oldest read always goes on. So does each owner's oldest, unless the whole limit is taken.
 */
export class ReadThrottle {
  readonly #limit: number;
  readonly #bytes = new Counts();
  /** The large reads with their owners, oldest first. */
  readonly #reads = new Map<ThrottledRead, string>();
  #someEnded = deferred();

  constructor(limit: number) {
    this.#limit = limit;
  }

  open(owner: string): ThrottledRead {
    let [size, counted] = [0, 0];
    const waitForTurn = async (): Promise<void> => {
      while (counted > 0 && !this.#mayGoOn(read, owner)) await this.#someEnded.promise;
    };
    const read: ThrottledRead = {
      add: (bytes) => {
        size += bytes;
        if (size < FREE_BYTES) return undefined;
        this.#reads.set(read, owner);
        this.#bytes.add(owner, size - counted);
        counted = size;
        return this.#mayGoOn(read, owner) ? undefined : waitForTurn();
      },
      end: () => {
        size = 0;
        if (counted === 0) return;
        this.#bytes.add(owner, -counted);
        counted = 0;
        this.#reads.delete(read);
        this.#someEnded.resolve();
        this.#someEnded = deferred();
      },
    };
    return read;
  }

  #mayGoOn(read: ThrottledRead, owner: string): boolean {
    const hasRoom = this.#bytes.total < this.#limit;
    if (hasRoom && this.#bytes.get(owner) < this.#limit / 4) return true;
    for (const [older, itsOwner] of this.#reads) if (!hasRoom || itsOwner === owner) return older === read;
    return true;
  }
}

export const readThrottle = new ReadThrottle(memoryBudget.limit / 2);
