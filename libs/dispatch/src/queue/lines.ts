import { Failure, objectOf } from "@toolyard/base";
import type { CallerChannel } from "@toolyard/mcp";
import { EndpointGone, type RpcBus } from "@toolyard/store";

const MAX_UNREAD_OF_A_LINE = 1024 * 1024;
const MAX_UNREAD = 8 * 1024 * 1024;

/**
 * The ways back to callers, through their gateways. Redis drops a subscriber that falls far behind,
 * and all its calls with it, so notifications that a gateway cannot keep up with are dropped here.
 */
export class Lines {
  readonly #board: RpcBus;
  /** By address, the size of the notifications that have not been acknowledged. */
  readonly #unread = new Map<string, number>();
  #allUnread = 0;

  constructor(board: RpcBus) {
    this.#board = board;
  }

  to(address: string, signal: AbortSignal): CallerChannel {
    return {
      signal,
      notify: (notification) => this.tell(address, { type: "notify", notification }),
      ask: (round, withdrawn) =>
        this.#board
          .request(address, { type: "ask", round }, { signal: withdrawn })
          .then(objectOf, (error) => {
            throw error instanceof EndpointGone ? new Failure("cancelled", "The caller has gone.") : error;
          }),
    };
  }

  /** Unlike `tell`, it is never dropped, so its sender must wait for each before the next. */
  request(address: string, message: unknown): Promise<unknown> {
    return this.#board.request(address, message);
  }

  tell(address: string, message: unknown): void {
    const unread = this.#unread.get(address) ?? 0;
    // A quiet line is never silenced for another's flood.
    if (unread > MAX_UNREAD_OF_A_LINE || (unread > 0 && this.#allUnread > MAX_UNREAD)) return;
    const size = Buffer.byteLength(JSON.stringify(message));
    const settled = (): void => this.#count(address, -size);
    this.#count(address, size);
    this.#board.request(address, message).then(settled, settled);
  }

  #count(address: string, change: number): void {
    this.#allUnread += change;
    const unread = (this.#unread.get(address) ?? 0) + change;
    if (unread === 0) this.#unread.delete(address);
    else this.#unread.set(address, unread);
  }
}
