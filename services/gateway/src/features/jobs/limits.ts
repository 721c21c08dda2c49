import { Failure } from "@toolyard/base";
import type { Backlog } from "./leases.ts";

const MAX_OPEN_JOBS = 10_000;
const MAX_OPEN_MIB = 256;
/** For one owner, within `job_retention`. This bounds the ended jobs that are kept. */
const MAX_SUBMISSIONS = 50_000;
const MAX_STREAMS = 10_000;

/** Adds a job to the backlog, or refuses it. */
export function addToBacklog(backlog: Backlog, bytes: number): void {
  if (backlog.jobs >= MAX_OPEN_JOBS) throw limitReached(`${MAX_OPEN_JOBS} unfinished jobs`);
  if (backlog.bytes + bytes > MAX_OPEN_MIB * 2 ** 20)
    throw limitReached(`${MAX_OPEN_MIB} MiB of unfinished jobs' arguments`);
  backlog.jobs++;
  backlog.bytes += bytes;
}

export function removeFromBacklog(backlog: Backlog, bytes: number): void {
  backlog.jobs--;
  backlog.bytes -= bytes;
}

/** `count` includes the one that is being opened. */
export function checkStreams(count: number): void {
  if (count > MAX_STREAMS) throw limitReached(`${MAX_STREAMS} open job streams`);
}

export function checkSubmissions(count: number): void {
  if (count > MAX_SUBMISSIONS) throw limitReached(`${MAX_SUBMISSIONS} jobs within job_retention`);
}

function limitReached(limit: string): Failure {
  return new Failure("overloaded", `The limit of ${limit} is reached. Try again later.`);
}
