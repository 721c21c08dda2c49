import { deferred } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import {
  GATEWAYS_CHANNEL,
  HEARTBEAT_MS,
  type Link,
  WORKER_KEY_CHECK,
  type WorkerEvent,
} from "@toolyard/dispatch";
import { checkKey } from "@toolyard/store";

/** A server that announces changes without pause is passed on no more often than this. */
const ANNOUNCE_MS = 50;

/** Rejects if the gateways have another key. Resolves to false while there has been no gateway. */
export async function requireGatewaysKey({ store, sealer }: Link): Promise<boolean> {
  const isSame = await checkKey(store, sealer, WORKER_KEY_CHECK);
  if (isSame !== false) return isSame === true;
  throw new ConfigError(
    'TOOLYARD_WORKER_KEY does not go with the gateways\' secret key. "toolyard worker key", with TOOLYARD_SECRET_KEY set, prints the right one.',
  );
}

type ListChange = { server: string; holder?: string };

/** Tells the gateways that this worker is here, and what its servers announce. */
export class Presence {
  readonly #link: Link;
  readonly #self: { worker: string; pool: string };
  readonly #onHeard: () => void;
  readonly #heartbeat = setInterval(() => void this.#beat(), HEARTBEAT_MS);
  readonly #refused = deferred<never>();
  /** The servers whose changes no gateway has heard of yet. */
  readonly #changed = new Map<string, ListChange>();
  #announcing: NodeJS.Timeout | undefined;
  #isKeyChecked = false;
  #hasLeft = false;

  constructor(link: Link, self: { worker: string; pool: string }, onHeard: () => void) {
    this.#link = link;
    this.#self = self;
    this.#onHeard = onHeard;
  }

  /** Rejects if a gateway that starts later turns out to have another key. */
  get refused(): Promise<never> {
    return this.#refused.promise;
  }

  greet(): Promise<boolean> {
    return this.#tell({ type: this.#hasLeft ? "leaving" : "here", ...this.#self });
  }

  listsChanged({ server, holder }: ListChange): void {
    this.#changed.set(JSON.stringify([server, holder]), { server, holder });
    this.#announcing ??= setTimeout(() => this.#announce(), ANNOUNCE_MS);
  }

  async leave(): Promise<void> {
    this.#hasLeft = true;
    clearInterval(this.#heartbeat);
    await this.greet();
  }

  async #beat(): Promise<void> {
    if (await this.greet()) this.#onHeard();
    this.#announce();
    try {
      this.#isKeyChecked ||= await requireGatewaysKey(this.#link);
    } catch (error) {
      if (error instanceof ConfigError) this.#refused.reject(error);
    }
  }

  #announce(): void {
    clearTimeout(this.#announcing);
    this.#announcing = undefined;
    for (const [key, change] of [...this.#changed]) {
      this.#changed.delete(key);
      const news: WorkerEvent = { type: "lists_changed", worker: this.#self.worker, ...change };
      void this.#tell(news).then((heard) => heard || this.#changed.set(key, change));
    }
  }

  #tell(news: WorkerEvent): Promise<boolean> {
    return this.#link.mail.send(GATEWAYS_CHANNEL, news).catch(() => false);
  }
}
