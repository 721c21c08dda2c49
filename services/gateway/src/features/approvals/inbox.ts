import { deferred, Failure, onAbort, settlesWithin } from "@toolyard/base";
import {
  ChangeFeed,
  type Sealer,
  type StorageQuota,
  type Store,
  StoreError,
  storedSizeOf,
  UNCHANGED,
} from "@toolyard/store";
import type { Account, Principal } from "../../core/identity/principal.ts";
import type { Approval, ApprovalStatus } from "./approval.ts";
import { maySee, requireApproved } from "./approval.ts";
import { approvalsIn, EVERY_APPROVAL, viewerKeysOf, viewersOf, waitsIn } from "./collections.ts";
import { checkDailyLimit, checkPendingLimits, DAY_MS } from "./limits.ts";

const LEASE_MS = 10_000;
const POLL_MS = 2000;
/** About what an approval's index takes in the store, for each of its viewers. */
const INDEX_BYTES = 256;

export type NewApproval = Omit<Approval, "status" | "createdAt">;

/** "ended" stands for every status but "pending". */
export type StatusFilter = ApprovalStatus | "ended" | "all";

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
  readonly #approvals: ReturnType<typeof approvalsIn>;
  readonly #waits: ReturnType<typeof waitsIn>;
  readonly #quota: StorageQuota;
  readonly #listener: ApprovalListener;
  readonly changes: ChangeFeed;
  #lastReservation: Promise<void> = Promise.resolve();

  constructor(store: Store, sealer: Sealer, quota: StorageQuota, listener: ApprovalListener) {
    this.#quota = quota;
    this.#store = store;
    this.changes = new ChangeFeed(store, "approvals");
    this.#approvals = approvalsIn(store, sealer);
    this.#waits = waitsIn(store);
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
    const stored = await this.#approvals.add(approval);
    if (stored === approval) await this.#listener(approval, caller);
    return stored;
  }

  async find(id: string): Promise<Approval | undefined> {
    const approval = await this.#approvals.get(id);
    return approval && this.#endIfAbandoned(approval);
  }

  countPending(): Promise<number> {
    return this.#waits.count("all", "");
  }

  /** The approvals that the principal may see. Pending ones come oldest first, and any others newest first. */
  async *list(principal: Principal, status: StatusFilter, after?: string): AsyncGenerator<Approval> {
    const withStatus = (wanted: string, cursor?: string): AsyncIterable<Approval> =>
      this.#approvals.find(
        "viewerAndStatus",
        viewerKeysOf(principal).map((viewer) => `${viewer} ${wanted}`),
        { newestFirst: wanted !== "pending", after: cursor },
      );
    // A pending approval gets one of these two statuses only when it is next read.
    if (status === "expired" || status === "withdrawn")
      for await (const pending of withStatus("pending")) await this.#endIfAbandoned(pending);
    for await (const stored of withStatus(status === "ended" ? "all" : status, after)) {
      const approval = await this.#endIfAbandoned(stored);
      const isWanted =
        status === "ended" ? approval.status !== "pending" : [approval.status, "all"].includes(status);
      if (isWanted && maySee(principal, approval)) yield approval;
    }
  }

  /** The value of `after` with which `list` goes on from this approval. */
  cursorOf(approval: Approval): string {
    return this.#approvals.cursorOf(approval);
  }

  /** Withdraws the approvals that wait for a node which has been removed. */
  async withdrawForNode(node: string, by?: Account): Promise<void> {
    const decision: Decision = { status: "withdrawn", by, reason: `The node "${node}" was removed.` };
    for (const approval of await this.#approvals.all("viewerAndStatus", `${EVERY_APPROVAL} pending`))
      if (approval.server === node && approval.nodeOwner !== undefined) await this.end(approval, decision);
  }

  /** Resolves with the approval as it now is, and with whether this decision was the one that ended it. */
  async end(
    pending: Approval,
    { status, by, reason }: Decision,
  ): Promise<{ approval: Approval; isDecisive: boolean }> {
    const { id, caller } = pending;
    const ended: Approval = { ...pending, status, decider: by?.name, reason, endedAt: Date.now() };
    const approval =
      (await this.#approvals.change(id, (current) => (current?.status === "pending" ? ended : UNCHANGED))) ??
      pending;
    if (approval !== ended) return { approval, isDecisive: false };
    await this.#listener(ended, by ?? caller);
    // These may fail, because the wait expires and the waiting caller polls.
    await Promise.allSettled([this.#waits.delete(id), this.changes.announce(id)]);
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
    const [all, own] = await Promise.all([this.countPending(), this.#waits.count("caller", caller.id)]);
    checkPendingLimits(draft, { all, own });
    const bytes = INDEX_BYTES * viewersOf(draft).length + storedSizeOf(JSON.stringify(draft).length);
    await this.#quota.charge({ person: draft.caller.id, pool: "approvals" }, bytes, DAY_MS);
    checkDailyLimit(draft, await this.#store.increment(`approvals-filed:${caller.id}`, DAY_MS));
    await this.#waits.put({
      id,
      caller: caller.id,
      expiresAt: job === undefined ? Date.now() + LEASE_MS : expiresAt,
    });
  }

  /** Ends a pending approval that has expired, or whose caller is gone. */
  async #endIfAbandoned(approval: Approval): Promise<Approval> {
    if (approval.status !== "pending") return approval;
    // A job has no waiting caller, so only time ends its approval.
    const isAwaited = approval.job !== undefined || (await this.#waits.get(approval.id)) !== undefined;
    if (Date.now() >= approval.expiresAt) return (await this.end(approval, { status: "expired" })).approval;
    return isAwaited ? approval : (await this.end(approval, { status: "withdrawn" })).approval;
  }

  async #poll(pending: Approval): Promise<Approval> {
    try {
      if (!pending.job)
        await this.#waits.change(pending.id, (wait) =>
          wait ? { ...wait, expiresAt: Date.now() + LEASE_MS } : UNCHANGED,
        );
      return (await this.find(pending.id)) ?? { ...pending, status: "withdrawn" };
    } catch (error) {
      if (error instanceof StoreError && Date.now() < pending.expiresAt) return pending;
      throw error;
    }
  }
}
