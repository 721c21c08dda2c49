import { randomUUID } from "node:crypto";
import { Counts } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import { Collection, UNCHANGED } from "@toolyard/store";

export const SWEEP_MS = 2000;
const LEASE_MS = 3 * SWEEP_MS;
/** A gateway's jobs are taken over after this many sweeps, so that it has time to renew after a store outage. */
const SWEEPS_WITHOUT_A_LEASE = 3;
export const JOB_LEASES = "job-leases";
/** A running gateway is subscribed to this channel until its store closes, which shows that it is running. */
export const HANDOVER_CHANNEL = "jobs-handed-over";

interface JobLease {
  job: string;
  createdAt: number;
  /** The id of the gateway that has the job. It is empty once the job has been handed over. */
  holder: string;
  site: string;
  /** Whose job it is. Format 1 did not record that. */
  person?: string;
}

export function jobLeasesIn(store: Store): Collection<JobLease, "all"> {
  return new Collection<JobLease, "all">(store, {
    name: JOB_LEASES,
    idOf: ({ job }) => job,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { all: () => "" },
  });
}

/**
 * Records which gateway runs each unfinished job. A gateway keeps its jobs while it renews its lease.
 * Leases only save work: it is the job's record that keeps a job from running twice.
 */
export class JobLeases {
  readonly #id = randomUUID();
  readonly #store: Store;
  readonly #leases: Collection<JobLease, "all">;
  readonly #site: string;
  /** For each gateway, how many sweeps in a row have found its lease expired. */
  #misses = new Map<string, number>();

  /** Only gateways with the same `site` have the same servers, and so can take each other's jobs. */
  constructor(store: Store, site: string) {
    this.#store = store;
    this.#leases = jobLeasesIn(store);
    this.#site = site;
  }

  /** Resolves to false if a gateway has the job already. */
  async acquire(job: string, person: string): Promise<boolean> {
    const lease = { job, createdAt: Date.now(), holder: this.#id, site: this.#site, person };
    return (await this.#leases.add(lease)) === lease;
  }

  async has(job: string): Promise<boolean> {
    return (await this.#leases.get(job)) !== undefined;
  }

  release(job: string): Promise<void> {
    return this.#leases.delete(job);
  }

  async handOver(job: string): Promise<void> {
    if (await this.#transfer(job, this.#id, "")) await this.#store.publish(HANDOVER_CHANNEL, "");
  }

  async onHandOver(listener: () => void): Promise<void> {
    await this.#store.subscribe(HANDOVER_CHANNEL, listener);
  }

  renew(): Promise<void> {
    return this.#store.set(leaseKey(this.#id), "", LEASE_MS);
  }

  async backlog(): Promise<Counts> {
    return backlogOf(await this.#leases.all("all", ""));
  }

  /**
   * Acquires the jobs that have no live gateway, and resolves with all of this gateway's jobs. Only a
   * `timed` sweep, one of the regular ones, counts expired leases.
   */
  async sweep(timed: boolean): Promise<{ leased: string[]; backlog: Counts }> {
    const before = this.#misses;
    if (timed) this.#misses = new Map();
    const entries = await this.#leases.all("all", "");
    const leased: string[] = [];
    for (const { job, holder, site } of entries) {
      if (site !== this.#site) continue;
      if (timed && holder !== "" && !this.#misses.has(holder)) {
        const hasLease = (await this.#store.get(leaseKey(holder))) !== undefined;
        this.#misses.set(holder, hasLease ? 0 : (before.get(holder) ?? 0) + 1);
      }
      const isFree = holder === "" || (this.#misses.get(holder) ?? 0) >= SWEEPS_WITHOUT_A_LEASE;
      if (holder === this.#id || (isFree && (await this.#transfer(job, holder, this.#id)))) leased.push(job);
    }
    return { leased, backlog: backlogOf(entries) };
  }

  /** Resolves to false unless `from` had the job. */
  async #transfer(job: string, from: string, to: string): Promise<boolean> {
    let isTransferred = false;
    await this.#leases.change(job, (lease) => {
      isTransferred = lease?.holder === from;
      return lease && isTransferred ? { ...lease, holder: to } : UNCHANGED;
    });
    return isTransferred;
  }
}

/** How many unfinished jobs each person has. */
function backlogOf(leases: JobLease[]): Counts {
  const backlog = new Counts();
  for (const { person = "" } of leases) backlog.add(person, 1);
  return backlog;
}

function leaseKey(gateway: string): string {
  return `job-lease:${gateway}`;
}
