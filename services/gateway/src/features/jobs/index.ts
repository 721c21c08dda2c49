import { onAbort } from "@toolyard/base";
import type { Sealer, StorageQuota } from "@toolyard/store";
import type { Metrics } from "@toolyard/telemetry";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { LiveUpdates } from "../../core/identity/live-updates.ts";
import type { Feature } from "../../inbound/feature.ts";
import { createJobAnnouncer } from "./announcer.ts";
import { detachWaitingCall } from "./detached/stage.ts";
import { moveJobsFromFormat1 } from "./format-1.ts";
import type { JobContext } from "./lifecycle/context.ts";
import { Jobs } from "./lifecycle/jobs.ts";
import { JobLeases } from "./lifecycle/leases.ts";
import { JobRecords } from "./lifecycle/records.ts";
import { cancelJobs } from "./lifecycle/removal.ts";
import { jobRoutes } from "./routes.ts";
import { queueJob, rejoinJob } from "./stages.ts";
import { createJobStreams } from "./streams.ts";
import { withTasks } from "./tasks/service.ts";
import { startTask } from "./tasks/start-task.ts";

interface JobsDeps extends Omit<JobContext, "records" | "leases" | "adopted"> {
  sealer: Sealer;
  quota: StorageQuota;
  /** Names the set of servers. Only gateways with the same servers take each other's jobs. */
  serverSetId: string;
  stopping: AbortSignal;
  isInsideNode?: boolean;
  metrics: Metrics;
  updates: LiveUpdates;
  localTools: LocalTools;
  /** The name of the tool that searches for others. */
  searchTool: string;
}

/** Calls that run in the background, and outlast their caller and the gateway that took them. */
export function createJobs(deps: JobsDeps) {
  const { store, dispatcher, metrics } = deps;
  const records = new JobRecords(store, deps.sealer, deps.quota, deps.settings.jobRetentionSeconds * 1000);
  records.onChange = createJobAnnouncer(deps.updates);
  const context = { ...deps, records, leases: new JobLeases(store, deps.serverSetId), adopted: new Map() };
  const jobs = new Jobs(context);
  // Jobs end before the user's connections do, or a running job would count as interrupted.
  deps.users.disableListeners.unshift(({ name }, by) => cancelJobs(context, by, name));
  const streams = createJobStreams(records);
  if (!deps.isInsideNode)
    metrics.observe(
      "jobs_open",
      "Jobs that are queued or running, on all gateways.",
      [],
      () => jobs.openCount,
    );
  return {
    api: jobRoutes(jobs, context, streams),
    stages: {
      rejoinJob: rejoinJob(dispatcher),
      queueJob,
      startTask: startTask(jobs, context, deps.localTools),
      detachWaitingCall: detachWaitingCall(jobs, context),
    },
    extendMcp: withTasks(jobs, context, deps.searchTool),
    async start() {
      await moveJobsFromFormat1(store, deps.sealer, records);
      await records.changes.listen();
      onAbort(deps.stopping, () => {
        streams.close();
        jobs.drain();
      });
    },
    onListen: () => jobs.start(),
    onDrained: () => jobs.close(),
  } satisfies Feature;
}
