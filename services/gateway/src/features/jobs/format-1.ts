import { storedJson } from "@toolyard/base";
import { type ExpiringEntry, moveFormat1, type Sealer, type Store } from "@toolyard/store";
import { jobLeasesIn } from "./lifecycle/leases.ts";
import type { JobRecords } from "./lifecycle/records.ts";

/** Format 1 kept each job, and the lease on each unfinished one, under a key of its own. */
export function moveJobsFromFormat1(store: Store, sealer: Sealer, { jobs }: JobRecords): Promise<void> {
  const leases = jobLeasesIn(store);
  async function saveJob({ key, value }: ExpiringEntry): Promise<unknown> {
    const text = sealer.open(value, key);
    return text !== undefined && jobs.add(storedJson.parse(text));
  }
  function saveLease({ key, value }: ExpiringEntry): Promise<unknown> {
    // No gateway of format 1 runs any more, so the job counts as handed over.
    return leases.add({ ...JSON.parse(value), job: key.slice("job-open:".length), createdAt: 0, holder: "" });
  }
  const moves = [
    { prefix: "job:", save: saveJob },
    { prefix: "job-open:", save: saveLease },
  ];
  return moveFormat1(store, "jobs", moves, ["jobs-submitted:admin", "jobs-submitted:client"]);
}
