import { hash, randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { digestJson, Failure, type JsonObject, settlesWithin } from "@toolyard/base";
import { allowsTool } from "@toolyard/catalog";
import { isAdmin, type Principal } from "../access/principal.ts";
import { plainCaller } from "../api/caller.ts";
import type { Parts } from "../parts.ts";
import { rulesOn } from "../servers/rules.ts";
import { aboutJob, admitJob } from "./auditing.ts";
import { type Backlog, type Custody, SWEEP_MS } from "./custody.ts";
import { isOver, type Job } from "./job.ts";
import { addTo, checkSubmissions, takeFrom } from "./limits.ts";
import type { Records } from "./records.ts";
import { Supervision, type Surroundings } from "./supervision.ts";
import { Turns } from "./turns.ts";

/** The time for recording how the last jobs ended. */
const LAST_WORDS_MS = 2000;

export interface Submission {
  tool: string;
  /** Makes `tool` this server's own name for it. */
  server?: string;
  arguments: JsonObject;
  idempotencyKey?: string;
}

interface Origin {
  /** Aborts when the client leaves. */
  left: AbortSignal;
  baseUrl: string | undefined;
  requestId: string;
}

/** Takes jobs, and keeps a supervision going for each that is this gateway's. */
export class Jobs {
  readonly #around: Surroundings;
  readonly #closing = new AbortController();
  readonly #supervised = new Map<string, { supervision?: Supervision; done: Promise<unknown> }>();
  #stopSweeping: (() => void) | undefined;
  #renewal: NodeJS.Timeout | undefined;
  /** As of the last sweep, with those taken here since. */
  #backlog: Backlog = { jobs: 0, bytes: 0 };
  #isSweeping = false;

  constructor(parts: Parts, records: Records, custody: Custody) {
    setMaxListeners(0, this.#closing.signal);
    this.#around = { parts, records, custody, turns: new Turns(), closing: this.#closing.signal };
  }

  get openCount(): number {
    return this.#backlog.jobs;
  }

  /** Until this is called, jobs are taken for other gateways to run. */
  async start(): Promise<void> {
    const { custody } = this.#around;
    await custody.renew();
    this.#renewal = setInterval(() => custody.renew().catch(() => {}), SWEEP_MS).unref();
    const sweep = (timed: boolean): void => void this.#sweep(timed);
    await custody.onHandOver(() => this.#stopSweeping && sweep(false));
    const timer = setInterval(sweep, SWEEP_MS, true).unref();
    this.#stopSweeping = () => clearInterval(timer);
    sweep(true);
  }

  async submit(principal: Principal, submission: Submission, origin: Origin): Promise<Job> {
    const { tool, server, arguments: args, idempotencyKey } = submission;
    const id =
      idempotencyKey === undefined
        ? randomBytes(12).toString("hex")
        : digestOf([principal.id, idempotencyKey]);
    const digest = digestOf([tool, server, args]);
    const earlier = idempotencyKey === undefined ? undefined : await this.#around.records.find(id);
    const job = earlier ?? (await this.#create({ id, digest }, principal, submission, origin));
    if (job.digest !== digest || !this.#maySee(principal, job)) {
      throw new Failure("conflict", "This Idempotency-Key was used for another tool or other arguments.");
    }
    // An earlier try may have taken custody, failed to store the job, and since let go.
    const isUnheld =
      idempotencyKey !== undefined && !isOver(job) && (await this.#around.custody.take(id, job.bytes));
    if (isUnheld) this.#supervise(id, Promise.resolve(true));
    return job;
  }

  /** Someone else's job looks like one that does not exist. */
  async get(principal: Principal, id: string): Promise<Job> {
    const job = await this.#around.records.find(id);
    if (job && this.#maySee(principal, job)) return job;
    throw new Failure("not_found", "There is no such job. It may have expired (job_retention).");
  }

  /** Newest first. */
  async list(principal: Principal): Promise<Job[]> {
    const jobs = (await this.#around.records.all()).filter((job) => this.#maySee(principal, job));
    return jobs.sort((a, b) => b.createdAt - a.createdAt);
  }

  /** A job that is over stays as it is. */
  async cancel(principal: Principal, id: string): Promise<Job> {
    const job = await this.get(principal, id);
    if (!isOver(job))
      this.#around.parts.audit.note(principal, { ...aboutJob(job), action: "job.cancel", outcome: "ok" });
    return (await this.#around.records.change(id, () => ({ status: "cancelled" }))) ?? job;
  }

  /** Hands over every job but those that run in this process. */
  leave(): void {
    this.#stopSweeping?.();
    this.#stopSweeping = undefined;
    for (const { supervision } of this.#supervised.values()) supervision?.leave();
  }

  async close(): Promise<void> {
    await settlesWithin(Promise.all([...this.#supervised.values()].map(({ done }) => done)), LAST_WORDS_MS);
    clearInterval(this.#renewal);
    this.#closing.abort(new Failure("interrupted", "Toolyard has stopped."));
  }

  /** A token with a narrow profile does not see what its owner's other tokens have run. */
  #maySee(principal: Principal, { owner, server, originalName }: Job): boolean {
    if (isAdmin(principal)) return true;
    const entry = this.#around.parts.servers.find(server)?.entry;
    const profiles = (entry && rulesOn(entry, principal, principal.profiles)) ?? principal.profiles;
    return (
      owner.id === principal.id && profiles.every((profile) => allowsTool(profile, server)(originalName))
    );
  }

  async #create(
    identity: Pick<Job, "id" | "digest">,
    principal: Principal,
    submission: Submission,
    { left, baseUrl, requestId }: Origin,
  ): Promise<Job> {
    const { parts, records, custody } = this.#around;
    const { tool, arguments: args } = submission;
    const view = await parts.views.open(principal, { only: submission.server, baseUrl });
    const request = {
      principal,
      view,
      method: "tools/call",
      params: { name: tool, arguments: args },
      caller: plainCaller("", requestId, left),
    };
    const { server, subject } = await admitJob(parts, request, identity.id);
    const job: Job = {
      ...identity,
      owner: { id: principal.id, name: principal.name, credential: principal.credential },
      tool,
      server: server.name,
      originalName: subject,
      node: view.find(server.name)?.entry.node?.key,
      isUnqualified: submission.server !== undefined,
      timeoutSeconds: Math.max(parts.settings.jobTimeoutSeconds, server.timeoutSeconds ?? 0),
      bytes: Buffer.byteLength(JSON.stringify(args)),
      status: "queued",
      createdAt: Date.now(),
    };
    const backlog = this.#stopSweeping ? this.#backlog : await custody.backlog();
    addTo(backlog, job.bytes);
    try {
      checkSubmissions(await records.countSubmission(job));
    } catch (error) {
      takeFrom(backlog, job.bytes);
      throw error;
    }
    // Custody comes first, so that no job is ever stored with nobody to look after it.
    const taking = custody.take(job.id, job.bytes);
    const creating = taking.then(() => records.create(job, args));
    this.#supervise(
      job.id,
      creating.then(() => taking),
    );
    return creating;
  }

  async #sweep(timed: boolean): Promise<void> {
    if (this.#isSweeping) return;
    this.#isSweeping = true;
    try {
      const { mine, backlog } = await this.#around.custody.sweep(timed);
      this.#backlog = backlog;
      for (const id of mine) this.#supervise(id, Promise.resolve(true));
    } catch (err) {
      // The store reports its own outages, and the next sweep tries again.
      this.#around.parts.log.debug({ err }, "the jobs could not be swept");
    } finally {
      this.#isSweeping = false;
    }
  }

  /** What fails here stays in this gateway's custody, for a later sweep. */
  #supervise(id: string, isOurs: Promise<boolean>): void {
    if (this.#supervised.has(id)) return void isOurs.catch(() => {});
    const { custody, parts } = this.#around;
    const supervise = async (): Promise<void> => {
      if (!(await isOurs.catch(() => false))) return;
      entry.supervision = this.#stopSweeping && new Supervision(id, this.#around);
      if (!(await entry.supervision?.run())) await custody.handOver(id);
    };
    const entry: { supervision?: Supervision; done: Promise<unknown> } = {
      done: supervise()
        .catch(
          (err) => this.#closing.signal.aborted || parts.log.warn({ err, job: id }, "a job was set aside"),
        )
        .then(() => this.#supervised.delete(id)),
    };
    this.#supervised.set(id, entry);
  }
}

/** Clients differ in the order in which they write keys, even from one try to the next. */
function digestOf(value: unknown): string {
  const text = digestJson(value);
  return hash("sha256", text, "hex").slice(0, 24);
}
