import { type Counts, Failure } from "@toolyard/base";

const MAX_OPEN_JOBS = 10_000;
const MAX_OPEN_JOBS_EACH = 5000;
/** Others cannot take up so much of the total that a person may not have this many. */
const MIN_OPEN_JOBS_EACH = 100;
/** For one owner, within `job_retention`. This bounds the ended jobs that are kept. */
const MAX_SUBMISSIONS = 50_000;
const MAX_STREAMS = 10_000;

/** `backlog` counts each person's unfinished jobs, without the one that is being submitted. */
export function checkBacklog(backlog: Counts, person: string): void {
  const own = backlog.get(person);
  if (own >= MAX_OPEN_JOBS_EACH) throw limitReached(`${MAX_OPEN_JOBS_EACH} unfinished jobs for one person`);
  if (own >= MIN_OPEN_JOBS_EACH && backlog.total >= MAX_OPEN_JOBS)
    throw limitReached(`${MAX_OPEN_JOBS} unfinished jobs`);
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
