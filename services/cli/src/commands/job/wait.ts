import { setTimeout as sleep } from "node:timers/promises";
import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import { type ApiClient, ApiError, bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { exitCodeFor } from "../../output/exit.ts";
import { NEEDS_GATEWAY_HINT } from "../../output/hints.ts";
import { printJson, printStderr } from "../../output/print.ts";
import { printResult } from "../../output/print-result.ts";
import { questionText } from "./answer.ts";
import { jobIdParam, progressText } from "./job.ts";

const MAX_POLL_MS = 1000;
/** How long the gateway may be unreachable. A job survives a restart of its gateway, so the wait should too. */
const TIMEOUT_MS = 60_000;

export async function wait(id: string, flags: ClientFlags): Promise<void> {
  const job = await withApi(flags, (api, isLocal) => follow(api, isLocal, id));
  if (flags.json) printJson(job);
  else if (job.result) printResult(job.result);
  else {
    if (job.output) printStderr(job.output.trimEnd());
    printStderr(`error: ${job.problem?.detail ?? `The job was ${job.status}.`}`);
  }
  if (job.status !== "succeeded") process.exitCode = exitCodeFor(job.problem?.code);
}

async function follow(api: ApiClient, isLocal: boolean, id: string): Promise<ShownJob> {
  const read = (): Promise<ShownJob> => bodyOf(api.jobs[":id"].$get(jobIdParam(id)));
  let job = await read();
  if (isLocal && job.status === "queued") printStderr(`It is queued. ${NEEDS_GATEWAY_HINT}`);
  let readAt = Date.now();
  let shown = "";
  const asked = new Set<string>();
  for (let pause = 50; job.endedAt === undefined; pause = Math.min(2 * pause, MAX_POLL_MS)) {
    const progress = progressText(job);
    if (progress !== shown && process.stderr.isTTY) printStderr(progress);
    shown = progress;
    for (const question of job.questions ?? []) {
      if (!asked.has(question.id)) printStderr(questionText(job.id, question));
      asked.add(question.id);
    }
    await sleep(pause);
    try {
      job = await read();
      readAt = Date.now();
    } catch (error) {
      const isFinal = error instanceof ApiError && error.code !== "unavailable";
      if (isFinal || Date.now() - readAt > TIMEOUT_MS) throw error;
    }
  }
  return job;
}
