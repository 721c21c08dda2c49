import { EventEmitter } from "node:events";
import { deferred, onAbort, settlesWithin, storedJson } from "@toolyard/base";
import { type Sealer, type Store, StoreError, Vault } from "@toolyard/store";
import type { Account } from "../access/principal.ts";
import type { Approval, ApprovalStatus, Head } from "./approval.ts";
import { checkFiled, checkRoom, DAY_MS } from "./limits.ts";

const RECORD = "approval:";
/** For listing, so that only what is shown is decrypted. */
const HEAD = "approval-head:";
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
  #lastOpening: Promise<void> = Promise.resolve();

  constructor(store: Store, sealer: Sealer, witness: Witness) {
    this.#store = store;
    this.#vault = new Vault(store, sealer, storedJson);
    this.#witness = witness;
  }

  /** Makes `outcome` hear of decisions at once, for as long as the store is open. */
  async listen(): Promise<void> {
    await this.#store.subscribe(CHANNEL, (id) => this.#events.emit(`ended ${id}`));
  }

  /** Resolves with the approval of that id: this one, unless a job has filed it before. */
  async file(draft: Draft): Promise<Approval> {
    const { id, caller, job } = draft;
    const earlier = job === undefined ? undefined : await this.find(id);
    if (earlier) return earlier;
    // In turn, or calls that come at once would all find room.
    const opening = this.#lastOpening.then(() => this.#open(draft));
    this.#lastOpening = opening.catch(() => {});
    await opening;

    const approval: Approval = { ...draft, status: "pending", createdAt: Date.now() };
    await this.#saveHead(approval);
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

  async countPending(): Promise<number> {
    return (await this.#store.list(OPEN)).length;
  }

  /** Pending ones come oldest first, and any others newest first. */
  async *list(status: ApprovalStatus | "all", isShown: (head: Head) => boolean): AsyncGenerator<Approval> {
    const heads: Head[] = (await this.#store.list(HEAD)).map(({ value }) => JSON.parse(value));
    const fits = (one: Head): boolean => status === "all" || one.status === status;
    const order = status === "pending" ? 1 : -1;
    for (const head of heads.filter(isShown).sort((a, b) => order * (a.createdAt - b.createdAt))) {
      // One that was pending may turn out to be over.
      const approval = (fits(head) || head.status === "pending") && (await this.find(head.id));
      if (approval && fits(approval)) yield approval;
    }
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
    // Without these, the record is read in place of its head, the key runs out, and the waiter looks again.
    await Promise.allSettled([
      this.#saveHead(ended),
      this.#store.delete(OPEN + id),
      this.#store.publish(CHANNEL, id),
    ]);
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

  async #open(draft: Draft): Promise<void> {
    const { id, caller, job, expiresAt } = draft;
    const open = await this.#store.list(OPEN);
    checkRoom(draft, { all: open.length, own: open.filter(({ value }) => value === caller.id).length });
    checkFiled(await this.#store.increment(`approvals-filed:${caller.id}`, DAY_MS));
    await this.#store.set(OPEN + id, caller.id, job === undefined ? LEASE_MS : expiresAt - Date.now());
  }

  #saveHead(approval: Approval): Promise<void> {
    const { id, status, caller, nodeOwner, createdAt } = approval;
    return this.#store.set(
      HEAD + id,
      JSON.stringify({ id, status, caller, nodeOwner, createdAt } satisfies Head),
      lifeOf(approval),
    );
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
