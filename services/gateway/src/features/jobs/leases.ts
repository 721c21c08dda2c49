import { randomUUID } from "node:crypto";
import type { Store } from "@toolyard/store";

export const SWEEP_MS = 2000;
const LEASE_MS = 3 * SWEEP_MS;
/** A gateway's jobs are taken over after this many sweeps, so that it has time to renew after a store outage. */
const SWEEPS_WITHOUT_A_LEASE = 3;
const OPEN_PREFIX = "job-open:";
/** A running gateway is subscribed to this channel until its store closes, which shows that it is running. */
export const HANDOVER_CHANNEL = "jobs-handed-over";

interface JobLease {
  /** The id of the gateway that has the job. It is empty once the job has been handed over. */
  holder: string;
  site: string;
  bytes: number;
}

/** The jobs that are not over, and the size of their arguments. */
export interface Backlog {
  jobs: number;
  bytes: number;
}

/**
 * Records which gateway runs each unfinished job. A gateway keeps its jobs while it renews its lease.
 * Leases only save work: it is the job's record that keeps a job from running twice.
 */
export class JobLeases {
  readonly #id = randomUUID();
  readonly #store: Store;
  readonly #site: string;
  /** For each gateway, how many sweeps in a row have found its lease expired. */
  #misses = new Map<string, number>();

  /** Only gateways with the same `site` have the same servers, and so can take each other's jobs. */
  constructor(store: Store, site: string) {
    this.#store = store;
    this.#site = site;
  }

  /** Resolves to false if a gateway has the job already. */
  acquire(job: string, bytes: number): Promise<boolean> {
    const entry: JobLease = { holder: this.#id, site: this.#site, bytes };
    return this.#store.compareAndSet(OPEN_PREFIX + job, undefined, JSON.stringify(entry));
  }

  async release(job: string): Promise<void> {
    await this.#store.delete(OPEN_PREFIX + job);
  }

  async handOver(job: string): Promise<void> {
    const value = await this.#store.get(OPEN_PREFIX + job);
    if (value === undefined || parse(value).holder !== this.#id) return;
    await this.#transfer(OPEN_PREFIX + job, value, "");
    await this.#store.publish(HANDOVER_CHANNEL, "");
  }

  async onHandOver(listener: () => void): Promise<void> {
    await this.#store.subscribe(HANDOVER_CHANNEL, listener);
  }

  renew(): Promise<void> {
    return this.#store.set(leaseKey(this.#id), "", LEASE_MS);
  }

  async backlog(): Promise<Backlog> {
    return backlogOf(await this.#store.list(OPEN_PREFIX));
  }

  /**
   * Acquires the jobs that have no live gateway, and resolves with all of this gateway's jobs. Only a
   * `timed` sweep, one of the regular ones, counts expired leases.
   */
  async sweep(timed: boolean): Promise<{ leased: string[]; backlog: Backlog }> {
    const before = this.#misses;
    if (timed) this.#misses = new Map();
    const entries = await this.#store.list(OPEN_PREFIX);
    const leased: string[] = [];
    for (const { key, value } of entries) {
      const { holder, site } = parse(value);
      if (site !== this.#site) continue;
      if (timed && holder !== "" && !this.#misses.has(holder)) {
        const hasLease = (await this.#store.get(leaseKey(holder))) !== undefined;
        this.#misses.set(holder, hasLease ? 0 : (before.get(holder) ?? 0) + 1);
      }
      const isFree = holder === "" || (this.#misses.get(holder) ?? 0) >= SWEEPS_WITHOUT_A_LEASE;
      if (holder === this.#id || (isFree && (await this.#transfer(key, value, this.#id))))
        leased.push(key.slice(OPEN_PREFIX.length));
    }
    return { leased, backlog: backlogOf(entries) };
  }

  #transfer(key: string, value: string, holder: string): Promise<boolean> {
    return this.#store.compareAndSet(key, value, JSON.stringify({ ...parse(value), holder }));
  }
}

export function isJobLeaseKey(key: string): boolean {
  return key.startsWith(OPEN_PREFIX);
}

function parse(value: string): JobLease {
  return JSON.parse(value);
}

function backlogOf(entries: Array<{ value: string }>): Backlog {
  return { jobs: entries.length, bytes: entries.reduce((sum, { value }) => sum + parse(value).bytes, 0) };
}

function leaseKey(gateway: string): string {
  return `job-lease:${gateway}`;
}
