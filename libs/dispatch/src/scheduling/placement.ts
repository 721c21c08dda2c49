import { hash, randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import { type CallContext, conversationOf, fingerprint } from "@toolyard/upstream";

/** A placement outlasts its connection by this much, and is renewed well within it while in use. */
const SLACK_MS = 60_000;

export interface Owner {
  /** The process's RPC address. */
  address: string;
  /** For a conversation, this differs with each assignment, even to the same process. */
  placementId: string;
}

/** The stored record of which process owns one caller's or conversation's connection to one server. */
export class Placement {
  readonly key: string;
  readonly #store: Store;
  readonly #work: CallContext;
  readonly #ttlMs: number;

  constructor(store: Store, work: CallContext) {
    const { server, affinity } = work;
    const conversation = conversationOf(work);
    this.#store = store;
    this.#work = work;
    this.key = `placement:${hash("sha256", `${fingerprint(server)} ${conversation?.id ?? affinity}`, "base64url")}`;
    this.#ttlMs = (conversation?.timeoutMs ?? server.idleTimeoutSeconds * 1000) + SLACK_MS;
  }

  /** Reading the owner also renews the record. */
  async owner(): Promise<Owner | undefined> {
    const [stored] = await Promise.all([this.#store.get(this.key), this.#store.touch(this.key, this.#ttlMs)]);
    const [address, placementId = ""] = stored?.split(" ") ?? [];
    return address === undefined ? undefined : { address, placementId };
  }

  /** Resolves with nothing if another process got there first. */
  async assign(address: string): Promise<Owner | undefined> {
    const owner = { address, placementId: conversationOf(this.#work) ? randomBytes(8).toString("hex") : "" };
    const isAssigned = await this.#store.compareAndSet(this.key, undefined, textOf(owner), this.#ttlMs);
    return isAssigned ? owner : undefined;
  }

  async unassign(owner: Owner): Promise<void> {
    await this.#store.compareAndSet(this.key, textOf(owner), undefined);
  }

  /** Keeps the record from expiring, until the returned function is called. */
  keepAlive(): () => void {
    const renewal = setInterval(() => this.owner().catch(() => {}), SLACK_MS / 3).unref();
    return () => clearInterval(renewal);
  }

  /**
   * Unassigns an owner that has stopped, and rejects with `state_lost` for a `session` caller. A conversation
   * is told by its next owner, and only if it may have left state.
   */
  async dropLostOwner(owner: Owner, role: "worker" | "gateway"): Promise<void> {
    await this.unassign(owner);
    if (conversationOf(this.#work)) return;
    throw new Failure(
      "state_lost",
      `The ${role} that had your session with server "${this.#work.server.name}" has stopped, and the state is gone. This call was not run; the next one starts a new session.`,
    );
  }
}

function textOf({ address, placementId }: Owner): string {
  return `${address} ${placementId}`.trim();
}
