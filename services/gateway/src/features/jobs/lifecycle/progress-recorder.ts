import { appendMessage, appendOutput, OUTPUT_GAP, OUTPUT_PARAM } from "@toolyard/dispatch";
import { type Notification, SERVER_TASK_PARAM } from "@toolyard/mcp";
import { type Job, type Progress, progressOf } from "./job.ts";
import type { JobRecords } from "./records.ts";

/** How often progress is written to the store, at most. */
const PROGRESS_MS = 250;
/** A node sends only the last 2,000 characters of a burst, or one fewer, so a piece this long has lost its start. */
const FULL_PIECE_LENGTH = 1999;

/** Keeps a running job's latest progress, and its progress messages as its output. */
export class ProgressRecorder {
  progress: Progress | undefined;
  isServerTask: boolean | undefined;
  readonly #records: JobRecords;
  readonly #job: Job;
  #output = "";
  #savedOutput = "";
  #timer: NodeJS.Timeout | undefined;
  #saving: Promise<void> = Promise.resolve();
  #isStopped = false;

  constructor(records: JobRecords, job: Job) {
    this.progress = job.progress;
    this.isServerTask = job.isServerTask;
    this.#records = records;
    this.#job = job;
  }

  add({ method, params = {} }: Notification): void {
    const progress = method === "notifications/progress" && progressOf(params);
    if (!progress || this.#isStopped) return;
    this.progress = progress;
    if (params[SERVER_TASK_PARAM] === true) this.isServerTask = true;
    const { message, [OUTPUT_PARAM]: whole } = params;
    if (typeof whole === "string") this.#output = appendOutput("", whole);
    else if (this.#job.node === undefined || typeof message !== "string")
      this.#output = appendMessage(this.#output, message);
    // A node's messages are pieces of what a command printed, and need not be whole lines.
    else
      this.#output = appendOutput(
        this.#output,
        message.length < FULL_PIECE_LENGTH ? message : OUTPUT_GAP + message,
      );
    this.#saveSoon();
  }

  /** Stores the rest of the output, unless a result takes its place. It never rejects. */
  async stop(hasResult: boolean): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    await this.#saving;
    if (hasResult || this.#output === this.#savedOutput) return;
    await this.#saveOutput()
      .then(() => this.#records.announce(this.#job))
      .catch(() => {});
  }

  #saveSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#saving = this.#save();
    }, PROGRESS_MS);
  }

  async #save(): Promise<void> {
    const { progress, isServerTask } = this;
    // The next progress, or the job's end, makes up for a write that fails.
    await this.#saveOutput().catch(() => {});
    await this.#records.change(this.#job.id, () => ({ progress, isServerTask })).catch(() => {});
    this.#timer = undefined;
    if (progress !== this.progress && !this.#isStopped) this.#saveSoon();
  }

  async #saveOutput(): Promise<void> {
    const output = this.#output;
    if (output !== this.#savedOutput) await this.#records.outputs.write(this.#job, output);
    this.#savedOutput = output;
  }
}
