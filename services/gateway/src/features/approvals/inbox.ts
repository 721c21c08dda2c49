import { deferred, Failure, onAbort, settlesWithin, storedJson } from "@toolyard/base";
import { ChangeFeed, type Sealer, type Store, StoreError, Vault } from "@toolyard/store";
import type { Account } from "../../core/identity/principal.ts";
import type { Approval, ApprovalIndexEntry, ApprovalStatus } from "./approval.ts";
import { requireApproved } from "./approval.ts";
import { checkDailyLimit, checkPendingLimits, DAY_MS } from "./limits.ts";

const RECORD_PREFIX = "approval:";
/** Lists read these unsealed entries, so that only the approvals that are shown are decrypted. */
const INDEX_PREFIX = "approval-head:";
/** A waiting caller renews this key. If their gateway dies, the key expires and the approval is withdrawn. */
const OPEN_PREFIX = "approval-open:";
const LEASE_MS = 10_000;
const POLL_MS = 2000;

export type NewApproval = Omit<Approval, "status" | "createdAt">;

export interface Decision {
  status: Exclude<ApprovalStatus, "pending">;
  by?: Account;
  reason?: string;
}

/** Is called when an approval is created and when it ends, only in the process that did so. */
export type ApprovalListener = (approval: Approval, by: Account) => Promise<void>;

/** The approvals in the store. One compare-and-set ends each, so the first decision is final. */
export class ApprovalInbox {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #listener: ApprovalListener;
  readonly changes: ChangeFeed;
  #lastReservation: Promise<void> = Promise.resolve();

  constructor(store: Store, sealer: Sealer, listener: ApprovalListener) {
    this.#store = store;
    this.changes = new ChangeFeed(store, "approvals");
    this.#vault = new Vault(store, sealer, storedJson);
    this.#listener = listener;
  }

  /** Creates the approval, unless a job has created one with that id before. */
  async create(draft: NewApproval): Promise<Approval> {
    const { id, caller, job } = draft;
    const earlier = job === undefined ? undefined : await this.find(id);
    if (earlier) return earlier;
    // Reservations are made one at a time, or calls that come together could all pass the limits.
    const reservation = this.#lastReservation.then(() => this.#reserve(draft));
    this.#lastReservation = reservation.catch(() => {});
    await reservation;

    const approval: Approval = { ...draft, status: "pending", createdAt: Date.now() };
    await this.#saveIndexEntry(approval);
    const stored = await this.#vault.change<Approval>(
      RECORD_PREFIX + id,
      (current) => current ?? approval,
      ttlOf(approval),
    );
    if (stored === approval) await this.#listener(approval, caller);
    return stored ?? approval;
  }

  /** An approval that has expired, or whose caller is gone, is ended when it is found. */
  async find(id: string): Promise<Approval | undefined> {
    const approval = await this.#vault.read<Approval>(RECORD_PREFIX + id);
    if (approval?.status !== "pending") return approval;
    const isOpen = (await this.#store.get(OPEN_PREFIX + id)) !== undefined;
    if (Date.now() >= approval.expiresAt) return (await this.end(approval, { status: "expired" })).approval;
    // A job has no waiting caller, so a missing key does not withdraw its approval.
    return isOpen || approval.job ? approval : (await this.end(approval, { status: "withdrawn" })).approval;
  }

  async countPending(): Promise<number> {
    return (await this.#store.list(OPEN_PREFIX)).length;
  }

  /** Pending ones come oldest first, and any others newest first. */
  async *list(
    status: ApprovalStatus | "all",
    isShown: (entry: ApprovalIndexEntry) => boolean,
  ): AsyncGenerator<Approval> {
    const index: ApprovalIndexEntry[] = (await this.#store.list(INDEX_PREFIX)).map(({ value }) =>
      JSON.parse(value),
    );
    const fits = (one: ApprovalIndexEntry): boolean => status === "all" || one.status === status;
    const order = status === "pending" ? 1 : -1;
    for (const entry of index.filter(isShown).sort((a, b) => order * (a.createdAt - b.createdAt))) {
      // The index may say pending for an approval that has since ended.
      const approval = (fits(entry) || entry.status === "pending") && (await this.find(entry.id));
      if (approval && fits(approval)) yield approval;
    }
  }

  /** Resolves with the approval as it now is, and with whether this decision was the one that ended it. */
  async end(
    pending: Approval,
    { status, by, reason }: Decision,
  ): Promise<{ approval: Approval; isDecisive: boolean }> {
    const { id, caller } = pending;
    const ended: Approval = { ...pending, status, decider: by?.name, reason, endedAt: Date.now() };
    const change = (current?: Approval): Approval | undefined =>
      current?.status === "pending" ? ended : current;
    const approval = (await this.#vault.change(RECORD_PREFIX + id, change, ttlOf(ended))) ?? pending;
    if (approval !== ended) return { approval, isDecisive: false };
    await this.#listener(ended, by ?? caller);
    // These may fail: lists then read the record, the key expires, and the waiting caller polls.
    await Promise.allSettled([
      this.#saveIndexEntry(ended),
      this.#store.delete(OPEN_PREFIX + id),
      this.changes.announce(id),
    ]);
    return { approval, isDecisive: true };
  }

  /** Waits for the decision on a job's approval. Resolves with its key if it is approved, and rejects if it is not. */
  async waitForKey(id: string, signal: AbortSignal): Promise<string> {
    const approval = await this.find(id);
    if (!approval)
      throw new Failure("forbidden", "The job was not run: its approval is no longer on record.");
    requireApproved(await this.waitForDecision(approval, signal));
    return approval.leave;
  }

  async withdraw(id: string): Promise<void> {
    const approval = await this.find(id);
    if (approval?.status === "pending") await this.end(approval, { status: "withdrawn" });
  }

  /** Waits for the approval to end, even through outages of the store. An abort leaves it pending. */
  async waitForDecision(pending: Approval, signal: AbortSignal): Promise<Approval> {
    let changed = deferred();
    const wake = (): void => changed.resolve();
    const forget = onAbort(signal, wake);
    const stopWatching = this.changes.watch(pending.id, wake);
    try {
      for (;;) {
        signal.throwIfAborted();
        changed = deferred();
        const approval = await this.#poll(pending);
        if (approval.status !== "pending") return approval;
        await settlesWithin(changed.promise, Math.min(POLL_MS, Math.max(1, pending.expiresAt - Date.now())));
      }
    } finally {
      forget();
      stopWatching();
    }
  }

  async #reserve(draft: NewApproval): Promise<void> {
    const { id, caller, job, expiresAt } = draft;
    const open = await this.#store.list(OPEN_PREFIX);
    const own = open.filter(({ value }) => value === caller.id).length;
    checkPendingLimits(draft, { all: open.length, own });
    checkDailyLimit(await this.#store.increment(`approvals-filed:${caller.id}`, DAY_MS));
    await this.#store.set(OPEN_PREFIX + id, caller.id, job === undefined ? LEASE_MS : expiresAt - Date.now());
  }

  #saveIndexEntry(approval: Approval): Promise<void> {
    const { id, status, caller, nodeOwner, createdAt } = approval;
    const entry: ApprovalIndexEntry = { id, status, caller, nodeOwner, createdAt };
    return this.#store.set(INDEX_PREFIX + id, JSON.stringify(entry), ttlOf(approval));
  }

  async #poll(pending: Approval): Promise<Approval> {
    try {
      if (!pending.job) await this.#store.touch(OPEN_PREFIX + pending.id, LEASE_MS);
      return (await this.find(pending.id)) ?? { ...pending, status: "withdrawn" };
    } catch (error) {
      if (error instanceof StoreError && Date.now() < pending.expiresAt) return pending;
      throw error;
    }
  }
}

function ttlOf({ endedAt, expiresAt }: Approval): number {
  return (endedAt ?? expiresAt) + DAY_MS - Date.now();
}
