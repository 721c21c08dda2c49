import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Failure, memoryBudget } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import { jobTimeout, NotRun } from "@toolyard/dispatch";
import type { Caller } from "@toolyard/mcp";
import { StoreError } from "@toolyard/store";
import { fingerprint } from "@toolyard/upstream";
import { failureReasonOf } from "../../../core/calls/audit-texts.ts";
import type { Call } from "../../../core/calls/call.ts";
import { Deadline } from "../../../core/calls/deadline.ts";
import { failed, type Outcome } from "../../../core/calls/outcome.ts";
import { serverChanged } from "../../../core/calls/stages/recheck-access.ts";
import { affinityOf, type Principal } from "../../../core/identity/principal.ts";
import { hasFilters, NO_ACCESS } from "../../../core/identity/profiles.ts";
import type { View } from "../../../core/servers/views/view.ts";
import { httpCaller } from "../../../inbound/http/caller.ts";
import type { AdoptedCall, JobContext } from "./context.ts";
import { requireStateKept } from "./conversation-state.ts";
import { auditFieldsOf, type Job, personOf } from "./job.ts";
import { ProgressRecorder } from "./progress-recorder.ts";
import { capabilitiesOf, JobQuestions } from "./questions.ts";

/** One attempt to finish a job, by starting it or by rejoining it on its worker. */
export class JobAttempt {
  /** The job's record holds this id while this attempt has the right to end the job. */
  readonly id: string;
  /** Whether the job runs in this process, and so cannot be handed over. */
  runsInThisProcess: boolean;
  readonly recorder: ProgressRecorder;
  /** Why the attempt gave no result, in words that are safe to keep. */
  reason: string | undefined;
  /** What the pipeline's stages have to add to the job's audit event. */
  auditDetails: Call["auditDetails"];
  #secrets: string[] = [];
  #endJournal: (() => void) | undefined;
  readonly #context: JobContext;
  readonly #job: Job;
  readonly #caller: Caller;
  readonly #adopted: AdoptedCall | undefined;
  #hasStarted: boolean;
  #queueTimer: NodeJS.Timeout | undefined;

  constructor(context: JobContext, job: Job) {
    this.id = job.attempt ?? randomUUID();
    this.recorder = new ProgressRecorder(context.records, job);
    this.#context = context;
    this.#job = job;
    this.#hasStarted = job.status !== "queued";
    this.#adopted = context.adopted.get(job.id);
    this.runsInThisProcess = this.#adopted !== undefined;
    const questions = new JobQuestions(context, job);
    this.#caller = {
      ...httpCaller(job.task?.affinity ?? affinityOf(job.owner), job.id),
      capabilities: capabilitiesOf(job),
      ask: (round, signal) =>
        questions.ask(round, signal, this.signal, { isServerTask: this.recorder.isServerTask }),
      // Jobs have a share of their own, so that their owner can still make the request that cancels them.
      memory: memoryBudget.allocate(`jobs of ${personOf(job)}`),
      notify: (notification) => this.recorder.add(notification),
    };
  }

  get signal(): AbortSignal {
    return this.#caller.signal;
  }

  abort(reason: Error): void {
    this.#caller.abort(reason);
  }

  /** Takes the attempt out of the audit log's journal and the memory budget. Call it once the outcome is stored. */
  close(): void {
    this.#endJournal?.();
    this.#caller.memory?.release();
  }

  /** It never rejects. `onStart` is called when the job leaves the queue. */
  async run(onStart: () => void): Promise<Outcome> {
    const outcome = await this.#call(onStart);
    this.reason = failureReasonOf(outcome, this.#secrets, this.#context.settings.audit.recordsArguments);
    await this.recorder.stop(outcome.type === "result");
    return outcome;
  }

  async #call(onStart: () => void): Promise<Outcome> {
    if (this.#adopted) {
      const outcome = await this.#adopted.attach(this.#caller);
      // It is never attempted again, whatever stopped it.
      return outcome.type === "not_run" ? { ...outcome, type: "failed" } : outcome;
    }
    try {
      const call = this.#hasStarted ? this.#callToRejoin() : await this.#callToStart(onStart);
      const outcome = await this.#context.runCall(call);
      this.auditDetails = call.auditDetails;
      return outcome.type === "failed" ? this.#failed(outcome.error) : outcome;
    } catch (error) {
      return this.#failed(error);
    } finally {
      clearTimeout(this.#queueTimer);
    }
  }

  /** An outage of the store costs nothing if the job has not started. */
  #failed(error: unknown): Outcome {
    return error instanceof StoreError && !this.#hasStarted ? { type: "not_run", error } : failed(error);
  }

  async #callToStart(onStart: () => void): Promise<Call> {
    const { id, server, originalName, createdAt, timeoutSeconds, approved = [], isBuiltIn, task } = this.#job;
    const onlyServer = isBuiltIn ? undefined : server;
    const { retentionMs } = this.#context.records;
    const expired = new Failure(
      "timeout",
      `The job was not run: its turn did not come within ${retentionMs / 1000} s (job_retention).`,
    );
    const [argumentsBytes = 0] = this.#job.argumentsCharge ?? [];
    this.#caller.memory?.reserve(argumentsBytes);
    const args = await this.#context.records.argumentsOf(this.#job);
    const waitMs = createdAt + retentionMs - Date.now();
    if (!args || waitMs <= 0) throw expired;
    this.#queueTimer = setTimeout(() => this.abort(expired), waitMs);

    const asOwner = await this.#asOwner(onlyServer);
    const accessIn = (view: View): unknown => [
      view.find(server)?.entry.config?.credentials,
      view.principal.role,
      view.profiles,
    ];
    const admittedWith = accessIn(asOwner.view);
    const timeoutMs = timeoutSeconds * 1000;
    const deadline = new Deadline(timeoutMs, () => this.abort(jobTimeout(timeoutMs)));
    const claim = async (place?: string): Promise<void> => {
      // The job may have waited in the queue for hours, so its owner's access is checked again.
      const { view } = await this.#asOwner(onlyServer);
      if (!isBuiltIn && !view.allows(server, originalName)) {
        throw new Failure("not_found", `Unknown tool "${originalName}".`);
      }
      if (!isDeepStrictEqual(accessIn(view), admittedWith))
        throw new NotRun("Its owner's credentials or profiles have changed.");
      await requireStateKept(this.#context.store, task?.state, server);
      await this.#context.records.requireRoomToRun(this.#job);
      const event = { ...auditFieldsOf(this.#job), action: "job.start" };
      this.#endJournal ??= await this.#context.audit.begin(this.#job.owner, event);
      const running = {
        status: "running",
        attempt: this.id,
        place,
        startedAt: Date.now(),
        filters: filtersIn(view),
      } as const;
      const job = await this.#context.records.start(id, running);
      if (job?.status !== "running" || job.attempt !== this.id)
        throw new NotRun("The job is no longer queued.");
      if (this.signal.aborted) throw new NotRun("The job was handed over as it started.");
      this.#hasStarted = true;
      this.runsInThisProcess = place === undefined;
      // A worker enforces the timeout of a job that it runs.
      if (this.runsInThisProcess) deadline.start();
      clearTimeout(this.#queueTimer);
      onStart();
    };
    const durable = { timeoutMs, keepMs: retentionMs, onStart: claim };
    const resultView = (): Promise<View | undefined> => this.#resultView();
    return {
      ...asOwner,
      method: "tools/call",
      params: { name: originalName, arguments: args, _meta: { ...task?.meta, progressToken: id } },
      caller: this.#caller,
      readOnly: task?.readOnly,
      approvalKeys: approved,
      recheck: (current) => this.#recheck(current),
      parentSpan: this.#job.trace,
      job: {
        step: "attempt",
        id,
        isTask: task !== undefined,
        durable,
        deadline,
        expiresAt: createdAt + retentionMs,
        resultView,
      },
    };
  }

  async #recheck(server: ServerConfig): Promise<void> {
    const { fingerprint: submitted, task } = this.#job;
    if (submitted && submitted !== fingerprint(server)) throw serverChanged(server.name);
    await requireStateKept(this.#context.store, task?.state, server.name);
  }

  /** The job has run, so its result is collected even if its owner has since lost access. That takes no rights. */
  #callToRejoin(): Call {
    const { id, owner, originalName, place: workerAddress, filters = [] } = this.#job;
    const message = "The gateway that ran it was lost. Its outcome is unknown, and it was not run again.";
    if (workerAddress === undefined) throw new Failure("interrupted", message);
    const principal: Principal = {
      ...owner,
      person: owner.id,
      role: "member",
      scopes: [],
      profiles: [NO_ACCESS, ...filters.map((kept) => ({ ...NO_ACCESS, ...kept }))],
    };
    const server = this.#context.servers.find(this.#job.server)?.entry.config;
    return {
      principal,
      view: this.#context.views.empty(principal),
      method: "tools/call",
      params: { name: originalName },
      caller: this.#caller,
      parentSpan: this.#job.trace,
      target: server && { server, params: {}, subject: originalName },
      job: {
        step: "rejoin",
        id,
        isTask: this.#job.task !== undefined,
        workerAddress,
        resultView: () => this.#resultView(),
      },
    };
  }

  /** A job runs under its server's own names, but its links must work where it was submitted. */
  async #resultView(): Promise<View | undefined> {
    if (this.#job.isUnqualified) return undefined;
    return (await this.#asOwner().catch(() => undefined))?.view;
  }

  /** The owner's principal and view, with the rights that they have now. */
  async #asOwner(onlyServer?: string): Promise<Pick<Call, "principal" | "view">> {
    const { authenticator, views, settings } = this.#context;
    const principal = await authenticator.principalOf(this.#job.owner.credential);
    const view = await views.open(principal, {
      baseUrl: settings.serve.publicUrl,
      ...this.#job.task?.route,
      onlyServer,
    });
    this.#secrets = view.secrets;
    if (onlyServer === undefined || view.get(onlyServer).entry.node?.key === this.#job.node)
      return { principal, view };
    throw new Failure(
      "conflict",
      `The job was not run: "${onlyServer}" is no longer what it was submitted to.`,
    );
  }
}

function filtersIn({ profiles }: View): Job["filters"] {
  const kept = profiles
    .filter((profile) => hasFilters(profile) || profile.max_result_tokens)
    .map(({ name, filters, approvers, max_result_tokens }) => ({
      name,
      filters,
      approvers,
      max_result_tokens,
    }));
  return kept.length > 0 ? kept : undefined;
}
