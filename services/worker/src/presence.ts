import { deferred } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import {
  GATEWAYS_CHANNEL,
  HEARTBEAT_MS,
  WORKER_KEY_CHECK,
  type WorkerBus,
  type WorkerEvent,
} from "@toolyard/dispatch";
import { checkKey } from "@toolyard/store";

/** List changes are sent to the gateways at most this often. */
const ANNOUNCE_INTERVAL_MS = 50;

/** Rejects if the gateways have another key. Resolves to false while there has been no gateway. */
export async function requireGatewaysKey({ store, sealer }: WorkerBus): Promise<boolean> {
  const isSame = await checkKey(store, sealer, WORKER_KEY_CHECK);
  if (isSame !== false) return isSame === true;
  throw new ConfigError(
    'TOOLYARD_WORKER_KEY does not go with the gateways\' secret key. "toolyard worker key", with TOOLYARD_SECRET_KEY set, prints the right one.',
  );
}

type WorkerStatus = { worker: string; pool: string; concurrency: number };
type ListChange = { server: string; holder?: string };

/** Sends the gateways this worker's heartbeat, and its servers' list changes. */
export class Presence {
  readonly #bus: WorkerBus;
  readonly #self: WorkerStatus;
  readonly #onHeartbeatReceived: () => void;
  readonly #heartbeat = setInterval(() => void this.#beat(), HEARTBEAT_MS);
  readonly #wrongKey = deferred<never>();
  /** Rejects if a gateway that starts later turns out to have another key. */
  readonly wrongKey = this.#wrongKey.promise;
  /** The list changes that no gateway has received yet. */
  readonly #unannounced = new Map<string, ListChange>();
  #announceTimer: NodeJS.Timeout | undefined;
  #isKeyChecked = false;
  #hasLeft = false;

  constructor(bus: WorkerBus, self: WorkerStatus, onHeartbeatReceived: () => void) {
    this.#bus = bus;
    this.#self = self;
    this.#onHeartbeatReceived = onHeartbeatReceived;
  }

  sendStatus(): Promise<boolean> {
    return this.#send({ type: this.#hasLeft ? "leaving" : "here", ...this.#self, takesDirectCalls: true });
  }

  listsChanged({ server, holder }: ListChange): void {
    this.#unannounced.set(JSON.stringify([server, holder]), { server, holder });
    this.#announceTimer ??= setTimeout(() => this.#announce(), ANNOUNCE_INTERVAL_MS);
  }

  async leave(): Promise<void> {
    this.#hasLeft = true;
    clearInterval(this.#heartbeat);
    await this.sendStatus();
  }

  async #beat(): Promise<void> {
    if (await this.sendStatus()) this.#onHeartbeatReceived();
    this.#announce();
    try {
      this.#isKeyChecked ||= await requireGatewaysKey(this.#bus);
    } catch (error) {
      if (error instanceof ConfigError) this.#wrongKey.reject(error);
    }
  }

  #announce(): void {
    clearTimeout(this.#announceTimer);
    this.#announceTimer = undefined;
    for (const [key, change] of [...this.#unannounced]) {
      this.#unannounced.delete(key);
      const event: WorkerEvent = { type: "lists_changed", worker: this.#self.worker, ...change };
      void this.#send(event).then((isReceived) => isReceived || this.#unannounced.set(key, change));
    }
  }

  #send(event: WorkerEvent): Promise<boolean> {
    return this.#bus.messages.send(GATEWAYS_CHANNEL, event).catch(() => false);
  }
}
