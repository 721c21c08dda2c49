import { wasRemoved } from "@toolyard/dispatch";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { peopleWithFolders, type Upstreams } from "@toolyard/upstream";

const SWEEP_MS = 60 * 60_000;

/** Deletes this worker's folders of people who were removed, including while it was stopped or cut off. */
export class PersonalFolders {
  readonly #upstreams: Upstreams;
  readonly #store: Store;
  readonly #dataDir: string;
  readonly #log: Logger;
  readonly #timer = setInterval(() => void this.sweep(), SWEEP_MS).unref();

  constructor(upstreams: Upstreams, store: Store, dataDir: string, log: Logger) {
    this.#upstreams = upstreams;
    this.#store = store;
    this.#dataDir = dataDir;
    this.#log = log;
  }

  async remove(person: string): Promise<void> {
    try {
      await this.#upstreams.removePerson(person);
    } catch (err) {
      this.#log.warn({ err, person }, "could not delete a removed person's folders, and will try again");
    }
  }

  async sweep(): Promise<void> {
    try {
      for (const person of await peopleWithFolders(this.#dataDir)) {
        if (await wasRemoved(this.#store, person)) await this.remove(person);
      }
    } catch (err) {
      this.#log.warn({ err }, "could not look for removed people's folders, and will try again");
    }
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
