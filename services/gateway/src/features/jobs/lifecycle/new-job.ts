import { stringOf } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { fingerprint } from "@toolyard/upstream";
import { recordableArguments } from "../../../core/calls/audit-texts.ts";
import { type Call, targetOf } from "../../../core/calls/call.ts";
import type { Job } from "./job.ts";
import { previewOf } from "./shown-job.ts";

/** The record of a queued job for a call that has been admitted. */
export function newJob(identity: Pick<Job, "id" | "digest">, call: Call, settings: Settings): Job {
  const { principal, view, params } = call;
  const { id, name, credential, tokenLabel, client, address, person } = principal;
  const { server, subject, isBuiltIn } = targetOf(call);
  return {
    ...identity,
    owner: { id, name, credential, tokenLabel, client, address },
    tool: stringOf(params.name),
    server: server.name,
    originalName: subject,
    node: view.find(server.name)?.entry.node?.key,
    fingerprint: isBuiltIn ? undefined : fingerprint(server),
    isBuiltIn,
    isUnqualified: view.onlyServer !== undefined,
    argumentsPreview: previewOf(recordableArguments(call), view.secrets),
    timeoutSeconds: Math.max(settings.jobTimeoutSeconds, server.timeoutSeconds ?? 0),
    person: person === id ? undefined : person,
    trace: call.span?.context,
    status: "queued",
    createdAt: Date.now(),
  };
}
