import { Failure, MIB, mebibytes, sumOf } from "@toolyard/base";
import type { Store } from "../store.ts";
import { retryOnConflict } from "../update.ts";
import { requireRoom, type WriteKind } from "./room.ts";

const MAX_DEFAULT_BYTES = 1024 * MIB;
/** By default one person's jobs may take this part of the store. */
const DEFAULT_PART = 1 / 8;
/** Charges that expire within this part of their lifetime of each other are counted together. */
const EXPIRY_STEP = 1 / 24;

interface Pool {
  /** The pool's size, as a multiple of the quota. */
  part: number;
  kind: WriteKind;
  remedy: string;
}

/** Each kind of data has its own pool, so that someone whose jobs fill theirs can still make calls. */
const POOLS = {
  jobs: { part: 1, kind: "newWork", remedy: 'Delete finished ones with "toolyard job delete --all".' },
  approvals: { part: 1 / 4, kind: "newWork", remedy: "Each is kept for a day." },
  links: { part: 1 / 4, kind: "newWork", remedy: "Each is kept for a day." },
  results: { part: 1 / 2, kind: "newWork", remedy: "Each is kept for an hour." },
  sessions: { part: 1 / 2, kind: "calls", remedy: "End the sessions that are no longer used." },
  "sign-ins": { part: 1 / 4, kind: "calls", remedy: "Each refresh of a client's token counts for 90 days." },
} satisfies Record<string, Pool>;

export interface QuotaAccount {
  person: string;
  pool: keyof typeof POOLS;
}

/** What was charged, and when the charge lapses by itself. */
export type Charge = [bytes: number, expiresAt: number];

/** By the time at which they lapse, the bytes that are charged. */
type Ledger = Record<string, number>;

/** Bounds the bytes that each person keeps in the store. */
export class StorageQuota {
  readonly #store: Store;
  readonly #configuredBytes: number | undefined;
  /** The last change of each ledger. This process's changes take turns, so that they do not conflict. */
  readonly #changing = new Map<string, Promise<unknown>>();

  constructor(store: Store, configuredMebibytes?: number) {
    this.#store = store;
    this.#configuredBytes = configuredMebibytes && configuredMebibytes * MIB;
  }

  async bytesEach(): Promise<number> {
    return (
      this.#configuredBytes ??
      Math.min(MAX_DEFAULT_BYTES, (await this.#store.space()).limitBytes * DEFAULT_PART)
    );
  }

  /** Charges the bytes for `keepMs`, or refuses them. A result, whose job has already run, may take twice the quota. */
  async charge(account: QuotaAccount, bytes: number, keepMs: number, isResult = false): Promise<Charge> {
    const pool: Pool = POOLS[account.pool];
    const [quota] = await Promise.all([
      this.bytesEach(),
      requireRoom(this.#store, isResult ? "results" : pool.kind, bytes),
    ]);
    const limit = quota * pool.part * (isResult ? 2 : 1);
    const step = Math.ceil(keepMs * EXPIRY_STEP);
    const expiresAt = Math.ceil((Date.now() + keepMs) / step) * step;
    await this.#change(account, (ledger) => {
      requireWithin(ledger, bytes, limit, account);
      add(ledger, expiresAt, bytes);
    });
    return [bytes, expiresAt];
  }

  async requireWithinQuota(account: QuotaAccount): Promise<void> {
    const quota = await this.bytesEach();
    await this.#change(account, (ledger) =>
      requireWithin(ledger, 0, quota * POOLS[account.pool].part, account),
    );
  }

  /** It never rejects, since a charge that is not refunded still lapses. */
  async refund(account: QuotaAccount, charges: Charge[] = []): Promise<void> {
    if (charges.length === 0) return;
    await this.#change(account, (ledger) => {
      for (const [bytes, expiresAt] of charges) add(ledger, expiresAt, -bytes);
    }).catch(() => {});
  }

  #change({ person, pool }: QuotaAccount, edit: (ledger: Ledger) => void): Promise<void> {
    const key = `stored:${pool}:${person}`;
    const tryWrite = async (): Promise<boolean> => {
      const stored = await this.#store.get(key);
      const ledger: Ledger = JSON.parse(stored ?? "{}");
      for (const expiry of Object.keys(ledger)) if (Number(expiry) <= Date.now()) delete ledger[expiry];
      edit(ledger);
      const next = JSON.stringify(ledger);
      const lifetime = Math.max(0, ...Object.keys(ledger).map(Number)) - Date.now();
      return next === (stored ?? "{}") || this.#store.compareAndSet(key, stored, next, lifetime);
    };
    const changed = (this.#changing.get(key) ?? Promise.resolve()).then(() => retryOnConflict(tryWrite));
    const settled: Promise<unknown> = changed
      .catch(() => {})
      .then(() => this.#changing.get(key) === settled && this.#changing.delete(key));
    this.#changing.set(key, settled);
    return changed;
  }
}

function requireWithin(ledger: Ledger, bytes: number, limit: number, { pool }: QuotaAccount): void {
  if (sumOf(Object.values(ledger)) + bytes <= limit) return;
  const message = `This would pass your limit of ${mebibytes(limit)} for stored ${pool} (storage_quota).`;
  throw new Failure("overloaded", `${message} ${POOLS[pool].remedy}`);
}

function add(ledger: Ledger, expiresAt: number, bytes: number): void {
  const sum = (ledger[expiresAt] ?? 0) + bytes;
  if (sum > 0) ledger[expiresAt] = sum;
  else delete ledger[expiresAt];
}
