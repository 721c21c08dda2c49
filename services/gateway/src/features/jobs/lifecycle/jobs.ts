import { hash, randomBytes, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import {
  Counts,
  canonicalJson,
  deferred,
  Failure,
  holdsObject,
  RawJson,
  settlesWithin,
} from "@toolyard/base";
import type { ApprovalWait, Call, Target } from "../../../core/calls/call.ts";
import { resultOrThrow } from "../../../core/calls/outcome.ts";
import type { Principal } from "../../../core/identity/principal.ts";
import { httpCaller } from "../../../inbound/http/caller.ts";
import { maySee } from "./access.ts";
import type { AdoptedCall, JobContext } from "./context.ts";
import { isFinished, type Job, personOf, type TaskOrigin } from "./job.ts";
import { SWEEP_MS } from "./leases.ts";
import { checkBacklog, checkSubmissions } from "./limits.ts";
import { newJob } from "./new-job.ts";
import type { JobArguments } from "./records.ts";
import { ServerQueues } from "./server-queues.ts";
import { createJobSupervisor, type JobSupervisor } from "./supervisor.ts";

/** How long a shutdown waits for the outcomes of the last jobs to be stored. */
const FINAL_WRITES_MS = 2000;

export interface Submission {
  tool: string;
  /** With this, `tool` is that server's own name for the tool. */
  server?: string;
  arguments: JobArguments;
  idempotencyKey?: string;
}

interface SubmitOptions {
  /** Aborts when the client leaves. */
  signal: AbortSignal;
  baseUrl: string | undefined;
  requestId: string;
}

/** Accepts jobs, and runs a supervisor for each job that this gateway holds the lease on. */
export class Jobs {
  readonly #context: JobContext;
  readonly #queues = new ServerQueues();
  readonly #closing = new AbortController();
  readonly #supervised = new Map<string, { supervisor?: JobSupervisor; done: Promise<unknown> }>();
  #stopSweeping: (() => void) | undefined;
  #renewal: NodeJS.Timeout | undefined;
  /** The backlog at the last sweep, plus the jobs that this gateway has accepted since. */
  #backlog = new Counts();
  #isSweeping = false;

  constructor(context: JobContext) {
    setMaxListeners(0, this.#closing.signal);
    this.#context = context;
  }

  /** Whether this process runs jobs, or did until it began to stop. A single command and a node never do. */
  get hasStarted(): boolean {
    return this.#renewal !== undefined;
  }

  get openCount(): number {
    return this.#backlog.total;
  }

  /** Starts running jobs. Until then, accepted jobs are handed over to other gateways. */
  async start(): Promise<void> {
    const { leases } = this.#context;
    await leases.renew();
    this.#renewal = setInterval(() => leases.renew().catch(() => {}), SWEEP_MS).unref();
    await leases.onHandOver(() => this.#stopSweeping && void this.#sweep(false));
    const timer = setInterval(() => this.#sweep(true), SWEEP_MS).unref();
    this.#stopSweeping = () => clearInterval(timer);
    void this.#sweep(true);
  }

  async submit(principal: Principal, submission: Submission, options: SubmitOptions): Promise<Job> {
    const { tool, server, arguments: args, idempotencyKey } = submission;
    const id = idempotencyKey === undefined ? newJobId() : digestOf([principal.id, idempotencyKey]);
    const digest = digestOf([tool, server, args instanceof RawJson ? hash("sha256", args.bytes) : args]);
    const earlier = idempotencyKey === undefined ? undefined : await this.#context.records.find(id);
    const job = earlier ?? (await this.#create({ id, digest }, principal, submission, options));
    if (job.digest !== digest || !maySee(this.#context, principal, job)) {
      throw new Failure("conflict", "This Idempotency-Key was used for another tool or other arguments.");
    }
    // An earlier request may have acquired the lease, failed to store the job, and released the lease.
    const hadNoLease =
      idempotencyKey !== undefined &&
      !isFinished(job) &&
      (await this.#context.leases.acquire(id, personOf(job)));
    if (hadNoLease) this.#supervise(id, Promise.resolve(true));
    return job;
  }

  submitTask(call: Call, origin: TaskOrigin): Promise<Job> {
    return this.#admit({ id: newJobId(), digest: "" }, call, origin);
  }

  /** Makes a running job of a call that is in this process's pipeline. */
  adopt(id: string, call: Call, adopted: AdoptedCall, wait: ApprovalWait | undefined): Promise<Job> {
    const { settings, adopted: byId } = this.#context;
    const running = {
      status: "running",
      attempt: randomUUID(),
      startedAt: Date.now(),
      detached: { wait },
    } as const;
    byId.set(id, adopted);
    return this.#enqueue({ ...newJob({ id, digest: "" }, call, settings), ...running }, {}).catch((error) => {
      byId.delete(id);
      throw error;
    });
  }

  /** Hands over every job but those that run in this process. */
  drain(): void {
    this.#stopSweeping?.();
    this.#stopSweeping = undefined;
    for (const { supervisor } of this.#supervised.values()) supervisor?.drain();
  }

  async close(): Promise<void> {
    await settlesWithin(Promise.all([...this.#supervised.values()].map(({ done }) => done)), FINAL_WRITES_MS);
    clearInterval(this.#renewal);
    this.#closing.abort(new Failure("interrupted", "Toolyard has stopped."));
  }

  async #create(
    identity: Pick<Job, "id" | "digest">,
    principal: Principal,
    { tool, server, arguments: args }: Submission,
    { signal, baseUrl, requestId }: SubmitOptions,
  ): Promise<Job> {
    const view = await this.#context.views.open(principal, { onlyServer: server, baseUrl });
    const caller = httpCaller("", requestId, signal);
    return this.#admit(identity, {
      principal,
      view,
      method: "tools/call",
      params: { name: tool, arguments: args },
      caller,
    });
  }

  /** Sends the call through the stages that admit it, and stores it as a job. */
  async #admit(identity: Pick<Job, "id" | "digest">, given: Call, task?: TaskOrigin): Promise<Job> {
    const stored = deferred<Job>();
    const enqueue = async ({ params }: Target): Promise<void> => {
      const job = { ...newJob(identity, call, this.#context.settings), task };
      // A filter may have changed the arguments.
      stored.resolve(await this.#enqueue(job, holdsObject(params.arguments) ? params.arguments : {}));
    };
    const call: Call = { ...given, job: { step: "submit", id: identity.id, enqueue } };
    resultOrThrow(await this.#context.runCall(call));
    return stored.promise;
  }

  async #enqueue(draft: Job, args: JobArguments): Promise<Job> {
    const { records, leases } = this.#context;
    const person = personOf(draft);
    const backlog = this.#stopSweeping ? this.#backlog : await leases.backlog();
    checkBacklog(backlog, person);
    backlog.add(person, 1);
    let job = draft;
    try {
      job = await records.charge(draft, args);
      checkSubmissions(await records.countSubmission(job));
    } catch (error) {
      backlog.add(person, -1);
      await records.refund(job);
      throw error;
    }
    // The lease comes first, so that no job is ever stored with no gateway to run it.
    const acquiring = leases.acquire(job.id, person);
    const creating = acquiring.then(() => records.create(job, args));
    const hasLease = creating.then(() => acquiring);
    this.#supervise(job.id, hasLease);
    return creating;
  }

  async #sweep(timed: boolean): Promise<void> {
    if (this.#isSweeping) return;
    this.#isSweeping = true;
    try {
      const { leased, backlog } = await this.#context.leases.sweep(timed);
      this.#backlog = backlog;
      for (const id of leased) this.#supervise(id, Promise.resolve(true));
    } catch (err) {
      // The store reports its own outages, and the next sweep tries again.
      this.#context.log.debug({ err }, "the jobs could not be swept");
    } finally {
      this.#isSweeping = false;
    }
  }

  /** If a supervisor fails, this gateway keeps the lease, and a later sweep starts another. */
  #supervise(id: string, hasLease: Promise<boolean>): void {
    if (this.#supervised.has(id)) return void hasLease.catch(() => {});
    const { leases, log } = this.#context;
    const supervise = async (): Promise<void> => {
      if (!(await hasLease.catch(() => false))) return;
      entry.supervisor =
        this.#stopSweeping && createJobSupervisor(id, this.#context, this.#queues, this.#closing.signal);
      if (!(await entry.supervisor?.run())) await leases.handOver(id);
    };
    const entry: { supervisor?: JobSupervisor; done: Promise<unknown> } = {
      done: supervise()
        .catch((err) => this.#closing.signal.aborted || log.warn({ err, job: id }, "a job was set aside"))
        .then(() => [this.#supervised.delete(id), this.#context.adopted.delete(id)]),
    };
    this.#supervised.set(id, entry);
  }
}

export function newJobId(): string {
  return randomBytes(12).toString("hex");
}

/** The digest ignores the order of keys, which a client may change between retries, except in raw arguments. */
export function digestOf(value: unknown): string {
  return hash("sha256", canonicalJson(value), "hex").slice(0, 24);
}
