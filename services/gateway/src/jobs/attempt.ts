import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Failure, isFailure, type JsonObject } from "@toolyard/base";
import { approvalFor } from "@toolyard/catalog";
import { jobTimeout, NotRun } from "@toolyard/dispatch";
import type { Caller, Notification } from "@toolyard/mcp";
import { StoreError } from "@toolyard/store";
import { affinityOf } from "../access/principal.ts";
import { plainCaller } from "../api/caller.ts";
import { toProblem } from "../api/problems.ts";
import type { Parts } from "../parts.ts";
import { AwaitsApproval } from "../pipeline/ask-person.ts";
import { Deadline } from "../pipeline/deadline.ts";
import { type Request, runCall } from "../pipeline/pipeline.ts";
import { type Ending, type Job, type Progress, progressOf } from "./job.ts";
import type { Records } from "./records.ts";

/** How often progress is written to the store, at most. */
const PROGRESS_MS = 250;

/** One try at bringing a job to its end: by starting it, or by rejoining it where it runs. */
export class Attempt {
  /** The job's record has this while it is this try's to end. */
  readonly id: string;
  /** Whether the job runs in this process, and so cannot be handed over. */
  isHere = false;
  progress: Progress | undefined;
  /** The approval that it turned out to need. */
  awaits: string | undefined;
  readonly #parts: Parts;
  readonly #records: Records;
  readonly #job: Job;
  readonly #caller: Caller;
  #hasStarted: boolean;
  #lateness: NodeJS.Timeout | undefined;
  #saving: NodeJS.Timeout | undefined;

  constructor(parts: Parts, records: Records, job: Job) {
    this.id = job.attempt ?? randomUUID();
    this.progress = job.progress;
    this.#parts = parts;
    this.#records = records;
    this.#job = job;
    this.#hasStarted = job.status !== "queued";
    this.#caller = {
      ...plainCaller(affinityOf(job.owner), job.id),
      notify: (notification) => this.#hear(notification),
    };
  }

  get signal(): AbortSignal {
    return this.#caller.signal;
  }

  abort(reason: Error): void {
    this.#caller.abort(reason);
  }

  /** Resolves with nothing if the job has certainly not run, and may be tried again. */
  async run(onStart: () => void): Promise<Ending | undefined> {
    try {
      return {
        result: await this.#present(await (this.#hasStarted ? this.#rejoin() : this.#start(onStart))),
      };
    } catch (error) {
      if (error instanceof AwaitsApproval) this.awaits = error.approval;
      const hasNotRun = this.awaits || error instanceof NotRun || isFailure(error, "overloaded");
      if (hasNotRun || (error instanceof StoreError && !this.#hasStarted)) return undefined;
      return { problem: toProblem(error, this.#parts.log) };
    } finally {
      clearTimeout(this.#lateness);
      clearTimeout(this.#saving);
    }
  }

  async #start(onStart: () => void): Promise<JsonObject> {
    const { id, server, originalName, createdAt, timeoutSeconds, approved = [] } = this.#job;
    const { retentionMs } = this.#records;
    const late = new Failure(
      "timeout",
      `The job was not run: its turn did not come within ${retentionMs / 1000} s (job_retention).`,
    );
    const args = await this.#records.argumentsOf(this.#job);
    const waitMs = createdAt + retentionMs - Date.now();
    if (!args || waitMs <= 0) throw late;
    this.#lateness = setTimeout(() => this.abort(late), waitMs);

    const asOwner = await this.#asOwner(server);
    const termsIn = (view: Request["view"]): unknown => [
      view.find(server)?.entry.config?.credentials,
      approvalFor(view.profiles, server, originalName),
    ];
    const admittedWith = termsIn(asOwner.view);
    const timeoutMs = timeoutSeconds * 1000;
    const deadline = new Deadline(timeoutMs, () => this.abort(jobTimeout(timeoutMs)));
    const claim = async (place?: string): Promise<void> => {
      // It may have waited for hours since it was admitted.
      const { view } = await this.#asOwner(server);
      if (!view.allows(server, originalName)) {
        throw new Failure("not_found", `Unknown tool "${originalName}".`);
      }
      if (!isDeepStrictEqual(termsIn(view), admittedWith))
        throw new NotRun("Its owner's credentials or profiles have changed.");
      const running = { status: "running", attempt: this.id, place, startedAt: Date.now() } as const;
      const job = await this.#records.change(id, ({ status }) => (status === "queued" ? running : undefined));
      if (job?.status !== "running" || job.attempt !== this.id)
        throw new NotRun("The job is no longer queued.");
      if (this.signal.aborted) throw new NotRun("The job was handed over as it started.");
      this.#hasStarted = true;
      this.isHere = place === undefined;
      // A worker keeps the time of what it runs.
      if (this.isHere) deadline.start();
      clearTimeout(this.#lateness);
      onStart();
    };
    return runCall(this.#parts, {
      ...asOwner,
      method: "tools/call",
      params: { name: originalName, arguments: args, _meta: { progressToken: id } },
      caller: this.#caller,
      job: {
        id,
        durable: { timeoutMs, keepMs: retentionMs, onStart: claim },
        deadline,
        expiresAt: createdAt + retentionMs,
        approved,
      },
    });
  }

  #rejoin(): Promise<JsonObject> {
    const { place } = this.#job;
    if (place !== undefined) return this.#parts.dispatcher.rejoin(place, this.#caller);
    const message = "The gateway that ran it was lost. Its outcome is unknown, and it was not run again.";
    throw new Failure("interrupted", message);
  }

  /** The job ran under its server's own names, whatever it was submitted as. */
  async #present(result: JsonObject): Promise<JsonObject> {
    const { servers, links } = this.#parts;
    const { originalName, isUnqualified } = this.#job;
    const server = servers.find(this.#job.server)?.entry.config;
    // It has run, so its result is kept even if its owner has since been turned away.
    const asOwner = !isUnqualified && (await this.#asOwner().catch(() => undefined));
    if (!asOwner || !server) return result;
    const request = { ...asOwner, method: "tools/call", params: {}, caller: this.#caller };
    return links.present(request, { server, params: {}, subject: originalName }, result);
  }

  /** With the rights that the owner has now. */
  async #asOwner(only?: string): Promise<Pick<Request, "principal" | "view">> {
    const { team, views, settings } = this.#parts;
    const principal = await team.identities.of(this.#job.owner.credential);
    const view = await views.open(principal, { only, baseUrl: settings.serve.publicUrl });
    if (only === undefined || view.get(only).entry.node?.key === this.#job.node) return { principal, view };
    throw new Failure("conflict", `The job was not run: "${only}" is no longer what it was submitted to.`);
  }

  #hear({ method, params }: Notification): void {
    if (method !== "notifications/progress") return;
    this.progress = progressOf(params) ?? this.progress;
    this.#saving ??= setTimeout(async () => {
      const { progress } = this;
      // The next progress, or the job's end, makes up for a write that fails.
      await this.#records.change(this.#job.id, () => ({ progress })).catch(() => {});
      this.#saving = undefined;
      if (progress !== this.progress) this.#hear({ method });
    }, PROGRESS_MS);
  }
}
