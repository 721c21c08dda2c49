import { hash, randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import { conversationOf, fingerprint, type Usage } from "@toolyard/upstream";

/** A placement outlasts its connection by this much, and is renewed well within it while in use. */
const SLACK_MS = 60_000;

export interface Holder {
  /** Its switchboard address. */
  address: string;
  /** For a conversation, it differs each time that the connection is given to a process, even to the same one. */
  placementId: string;
}

/** Which process holds the connection that one caller or conversation keeps to one server. */
export class Placement {
  readonly #store: Store;
  readonly #usage: Usage;
  readonly #key: string;
  readonly #ttlMs: number;

  constructor(store: Store, usage: Usage) {
    const { server, affinity } = usage;
    const conversation = conversationOf(usage);
    this.#store = store;
    this.#usage = usage;
    this.#key = `placement:${hash("sha256", `${fingerprint(server)} ${conversation?.id ?? affinity}`, "base64url")}`;
    this.#ttlMs = (conversation?.timeoutMs ?? server.idleTimeoutSeconds * 1000) + SLACK_MS;
  }

  /** Asking counts as use. */
  async holder(): Promise<Holder | undefined> {
    const [stored] = await Promise.all([
      this.#store.get(this.#key),
      this.#store.touch(this.#key, this.#ttlMs),
    ]);
    const [address, placementId = ""] = stored?.split(" ") ?? [];
    return address === undefined ? undefined : { address, placementId };
  }

  /** Resolves with nothing if another process got there first. */
  async give(address: string): Promise<Holder | undefined> {
    const holder = {
      address,
      placementId: conversationOf(this.#usage) ? randomBytes(8).toString("hex") : "",
    };
    return (await this.#store.compareAndSet(this.#key, undefined, textOf(holder), this.#ttlMs))
      ? holder
      : undefined;
  }

  async takeFrom(holder: Holder): Promise<void> {
    await this.#store.compareAndSet(this.#key, textOf(holder), undefined);
  }

  /** Keeps it from expiring, until the returned function is called. */
  keep(): () => void {
    const renewal = setInterval(() => this.holder().catch(() => {}), SLACK_MS / 3).unref();
    return () => clearInterval(renewal);
  }

  /**
   * Forgets a holder that is gone, and rejects with what a `session` caller must be told. A
   * conversation is told by its next holder, and only if it may have left state.
   */
  async lose(holder: Holder, role: "worker" | "gateway"): Promise<void> {
    await this.takeFrom(holder);
    if (conversationOf(this.#usage)) return;
    throw new Failure(
      "state_lost",
      `The ${role} that had your session with server "${this.#usage.server.name}" has stopped, and the state is gone. This call was not run; the next one starts a new session.`,
    );
  }
}

function textOf({ address, placementId }: Holder): string {
  return `${address} ${placementId}`.trim();
}
