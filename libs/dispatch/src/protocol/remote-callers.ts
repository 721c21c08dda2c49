import { Counts, Failure, objectOf } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import { EndpointGone, type RpcBus } from "@toolyard/store";

const MAX_UNREAD_PER_CALLER = 1024 * 1024;
const MAX_UNREAD = 8 * 1024 * 1024;

/**
 * Sends to callers that are in another process. Redis disconnects a subscriber that falls far behind,
 * which ends all its calls, so notifications that a gateway cannot keep up with are dropped here.
 */
export class RemoteCallers {
  readonly #rpc: RpcBus;
  /** By address, the size of the notifications that have not been acknowledged. */
  readonly #unreadBytes = new Counts();

  constructor(rpc: RpcBus) {
    this.#rpc = rpc;
  }

  channelTo(address: string, signal: AbortSignal): CallerChannel {
    return {
      signal,
      notify: (notification) => this.sendOrDrop(address, { type: "notify", notification }),
      ask: (round, withdrawn) =>
        this.#rpc.request(address, { type: "ask", round }, { signal: withdrawn }).then(objectOf, (error) => {
          throw error instanceof EndpointGone ? new Failure("cancelled", "The caller has gone.") : error;
        }),
    };
  }

  sendOrDrop(address: string, message: unknown): void {
    const unread = this.#unreadBytes.get(address);
    // A caller with nothing unread loses no notification to another caller's flood.
    if (unread > MAX_UNREAD_PER_CALLER || (unread > 0 && this.#unreadBytes.total > MAX_UNREAD)) return;
    const size = Buffer.byteLength(JSON.stringify(message));
    const settled = (): void => this.#unreadBytes.add(address, -size);
    this.#unreadBytes.add(address, size);
    this.#rpc.request(address, message).then(settled, settled);
  }
}
