import { EventEmitter } from "node:events";
import { deferred, onAbort, settlesWithin } from "@toolyard/protocol";
import { type Sealer, type Store, StoreError, Vault } from "@toolyard/store";
import type { Account } from "../access/principal.ts";
import type { Approval, ApprovalStatus } from "./approval.ts";
import { checkRoom, DAY_MS } from "./limits.ts";

const RECORD = "approval:";
/** There while someone waits. If a gateway dies with its caller, this runs out, which withdraws the approval. */
const OPEN = "approval-open:";
const CHANNEL = "approvals";
const LEASE_MS = 10_000;
const LOOK_MS = 2000;

export type Draft = Omit<Approval, "status" | "createdAt">;

export interface Verdict {
  status: Exclude<ApprovalStatus, "pending">;
  by?: Account;
  reason?: string;
}

/** Hears of each approval when it is filed and when it ends, in the one process that did it. */
export type Witness = (approval: Approval, by: Account) => Promise<void>;

/** The approvals in the store, sealed. One compare-and-set takes each out of `pending`, for good. */
export class Inbox {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #witness: Witness;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(store: Store, sealer: Sealer, witness: Witness) {
    this.#store = store;
    this.#vault = new Vault(store, sealer);
    this.#witness = witness;
  }

  /** Makes `outcome` hear of decisions at once, for as long as the store is open. */
  async listen(): Promise<void> {
    await this.#store.subscribe(CHANNEL, (id) => this.#events.emit(`ended ${id}`));
  }

  /** Resolves with the approval of that id: this one, unless a job has filed it before. */
  async file(draft: Draft): Promise<Approval> {
    const { id, caller, job, expiresAt } = draft;
    const earlier = job === undefined ? undefined : await this.find(id);
    if (earlier) return earlier;
    const open = await this.#store.list(OPEN);
    const filed = await this.#store.increment(`approvals-filed:${caller.id}`, DAY_MS);
    checkRoom(draft, {
      all: open.length,
      own: open.filter(({ value }) => value === caller.id).length,
      filed,
    });

    const approval: Approval = { ...draft, status: "pending", createdAt: Date.now() };
    await this.#store.set(OPEN + id, caller.id, job === undefined ? LEASE_MS : expiresAt - Date.now());
    const stored = await this.#vault.change<Approval>(
      RECORD + id,
      (current) => current ?? approval,
      lifeOf(approval),
    );
    if (stored === approval) await this.#witness(approval, caller);
    return stored ?? approval;
  }

  /** One whose time is up, or whose caller is gone, is ended as it is found. */
  async find(id: string): Promise<Approval | undefined> {
    const approval = await this.#vault.read<Approval>(RECORD + id);
    if (approval?.status !== "pending") return approval;
    const isOpen = (await this.#store.get(OPEN + id)) !== undefined;
    if (Date.now() >= approval.expiresAt) return (await this.end(approval, { status: "expired" })).approval;
    // A job has no lease to lose, and its key runs out by the store's clock.
    return isOpen || approval.job ? approval : (await this.end(approval, { status: "withdrawn" })).approval;
  }

  /** Oldest first. With `pending`, those that are over are not even read. */
  async list(which: "pending" | "all"): Promise<Approval[]> {
    const prefix = which === "pending" ? OPEN : RECORD;
    const found = await Promise.all(
      (await this.#store.list(prefix)).map(({ key }) => this.find(key.slice(prefix.length))),
    );
    return found.flatMap((approval) => approval ?? []).sort((a, b) => a.createdAt - b.createdAt);
  }

  /** Resolves with the approval as it then is, and with whether it was this verdict that ended it. */
  async end(
    pending: Approval,
    { status, by, reason }: Verdict,
  ): Promise<{ approval: Approval; isOurs: boolean }> {
    const { id, caller } = pending;
    const ended: Approval = { ...pending, status, decider: by?.name, reason, endedAt: Date.now() };
    const change = (current?: Approval): Approval | undefined =>
      current?.status === "pending" ? ended : current;
    const approval = (await this.#vault.change(RECORD + id, change, lifeOf(ended))) ?? pending;
    if (approval !== ended) return { approval, isOurs: false };
    await this.#witness(ended, by ?? caller);
    // Without these, the key runs out and the waiter looks again.
    await Promise.allSettled([this.#store.delete(OPEN + id), this.#store.publish(CHANNEL, id)]);
    return { approval, isOurs: true };
  }

  async withdraw(id: string): Promise<void> {
    const approval = await this.find(id);
    if (approval?.status === "pending") await this.end(approval, { status: "withdrawn" });
  }

  /** Waits for it to end, through outages of the store. An abort leaves it as it is. */
  async outcome(filed: Approval, signal: AbortSignal): Promise<Approval> {
    let changed = deferred();
    const wake = (): void => changed.resolve();
    const forget = onAbort(signal, wake);
    this.#events.on(`ended ${filed.id}`, wake);
    try {
      for (;;) {
        signal.throwIfAborted();
        changed = deferred();
        const approval = await this.#look(filed);
        if (approval.status !== "pending") return approval;
        await settlesWithin(changed.promise, Math.min(LOOK_MS, Math.max(1, filed.expiresAt - Date.now())));
      }
    } finally {
      forget();
      this.#events.off(`ended ${filed.id}`, wake);
    }
  }

  async #look(filed: Approval): Promise<Approval> {
    try {
      if (!filed.job) await this.#store.touch(OPEN + filed.id, LEASE_MS);
      return (await this.find(filed.id)) ?? { ...filed, status: "withdrawn" };
    } catch (error) {
      if (error instanceof StoreError && Date.now() < filed.expiresAt) return filed;
      throw error;
    }
  }
}

function lifeOf({ endedAt, expiresAt }: Approval): number {
  return (endedAt ?? expiresAt) + DAY_MS - Date.now();
}
