import { settlesWithin } from "@toolyard/base";
import type { Connection } from "../client/connection.ts";
import { readManifest } from "../client/discovery.ts";
import type { ServerManifest } from "../client/manifest.ts";

/** How long a result waits for the lists that its call changed. */
const RESULT_WAIT_MS = 2000;
const READ_TIMEOUT_MS = 30_000;
/** A server that announces changes without pause is read no more often than this between calls. */
const MIN_INTERVAL_MS = 500;

/** Reads a conversation's own lists whenever its server announces a change on its connection. */
export class ListWatcher {
  readonly #connection: Connection;
  readonly #publish: (manifest: ServerManifest) => Promise<void>;
  #isStale = false;
  #reading: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(connection: Connection, publish: (manifest: ServerManifest) => Promise<void>) {
    this.#connection = connection;
    this.#publish = publish;
    connection.observers.add(({ method }) => {
      // A change before the first call is part of starting up, which discovery has seen too.
      if (method.endsWith("/list_changed") && connection.use === "calls" && !connection.isListing)
        this.markStale();
    });
  }

  /** Returns a promise while there is a change that the conversation's next request would not see. */
  waitUntilCurrent(): Promise<unknown> | undefined {
    if (!this.#isStale && !this.#reading) return undefined;
    const settled = Promise.resolve(this.#reading).then(() => (this.#isStale ? this.#read() : undefined));
    return settlesWithin(settled, RESULT_WAIT_MS);
  }

  markStale(): void {
    this.#isStale = true;
    this.#timer ??= setTimeout(async () => {
      await this.#reading;
      this.#timer = undefined;
      if (this.#isStale) void this.#read();
    }, MIN_INTERVAL_MS).unref();
  }

  #read(): Promise<void> {
    if (this.#reading) return this.#reading;
    this.#isStale = false;
    this.#reading = readManifest(this.#connection, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) })
      .then(this.#publish)
      .catch(() => {
        // The lists are read again after the next call.
        this.#isStale = true;
      })
      .finally(() => {
        this.#reading = undefined;
      });
    return this.#reading;
  }
}
