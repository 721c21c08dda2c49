import { EventEmitter } from "node:events";
import { type JsonObject, storedJson } from "@toolyard/base";
import { type ExportedEntry, type Sealer, type Store, update } from "@toolyard/store";
import { type Ending, isOver, type Job, statusAfter } from "./job.ts";

const CHANNEL = "jobs";

/** Jobs in the store, sealed, and the announcements of their changes. */
export class Records {
  readonly retentionMs: number;
  readonly #store: Store;
  readonly #sealer: Sealer;
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(store: Store, sealer: Sealer, retentionMs: number) {
    this.#store = store;
    this.#sealer = sealer;
    this.retentionMs = retentionMs;
  }

  /** Makes `watch` hear of changes, for as long as the store is open. */
  async listen(): Promise<void> {
    await this.#store.subscribe(CHANNEL, (id) => this.#events.emit(`changed ${id}`));
  }

  /** An announcement can be lost in an outage, so a watcher also looks now and then. */
  watch(id: string, onChange: () => void): () => void {
    this.#events.on(`changed ${id}`, onChange);
    return () => this.#events.off(`changed ${id}`, onChange);
  }

  /** Resolves with the job of that id: this one, unless there is one already. */
  async create(job: Job, args: JsonObject): Promise<Job> {
    const key = `job:${job.id}`;
    await this.#store.set(argumentsKey(job), this.#seal(argumentsKey(job), args), 2 * this.retentionMs);
    const stored = await update(this.#store, key, (current) => current ?? this.#seal(key, job));
    return this.#open<Job>(key, stored) ?? job;
  }

  countSubmission({ owner }: Job): Promise<number> {
    return this.#store.increment(`jobs-submitted:${owner.id}`, this.retentionMs);
  }

  find(id: string): Promise<Job | undefined> {
    return this.#read(`job:${id}`);
  }

  async all(): Promise<Job[]> {
    return (await this.#store.list("job:")).flatMap(({ key, value }) => this.#open<Job>(key, value) ?? []);
  }

  argumentsOf(job: Job): Promise<JsonObject | undefined> {
    return this.#read(argumentsKey(job));
  }

  async resultOf(job: Job): Promise<JsonObject | undefined> {
    return job.hasResult ? this.#read(`job-result:${job.id}`) : undefined;
  }

  /** Changes a job that is not over, unless `change` gives nothing. Resolves with the job as it then is. */
  async change(id: string, change: (job: Job) => Partial<Job> | undefined): Promise<Job | undefined> {
    const key = `job:${id}`;
    for (;;) {
      const sealed = await this.#store.get(key);
      const job = this.#open<Job>(key, sealed);
      const changes = job && !isOver(job) && change(job);
      if (!job || !changes) return job;
      const next = { ...job, ...changes };
      if (isOver(next)) next.endedAt = Date.now();
      const ttlMs = isOver(next) ? this.retentionMs : undefined;
      if (!(await this.#store.compareAndSet(key, sealed, this.#seal(key, next), ttlMs))) continue;
      await this.#store.publish(CHANNEL, id).catch(() => false);
      return next;
    }
  }

  /** Records how a job ended, if `isStill` holds for it. */
  async end(
    id: string,
    ending: Ending,
    isStill: (job: Job) => boolean,
    last: Partial<Job> = {},
  ): Promise<Job | undefined> {
    const key = `job-result:${id}`;
    // It is written first, and so must last a little longer, for a reader never to find it missing.
    if ("result" in ending)
      await this.#store.set(key, this.#seal(key, ending.result), this.retentionMs + 60_000);
    const outcome = "result" in ending ? { hasResult: true } : ending;
    return this.change(id, (job) =>
      isStill(job) ? { ...last, ...outcome, status: statusAfter(ending) } : undefined,
    );
  }

  dropArguments(job: Job): Promise<void> {
    return this.#store.delete(argumentsKey(job));
  }

  async #read<Value>(key: string): Promise<Value | undefined> {
    return this.#open(key, await this.#store.get(key));
  }

  #seal(key: string, value: unknown): string {
    return this.#sealer.seal(storedJson.stringify(value), key);
  }

  #open<Value>(key: string, sealed: string | undefined): Value | undefined {
    const text = sealed && this.#sealer.open(sealed, key);
    return text ? storedJson.parse(text) : undefined;
  }
}

/** A job's record has no expiry until the job is over. */
export function isUnfinishedJob({ key, expiresAt }: ExportedEntry): boolean {
  return key.startsWith("job:") && expiresAt === undefined;
}

/** With the digest in it, a rival submission under the same id cannot replace them. */
function argumentsKey({ id, digest }: Job): string {
  return `job-arguments:${id}:${digest}`;
}
