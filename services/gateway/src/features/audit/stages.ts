import type { Settings } from "@toolyard/config";
import { argumentsText, failureReasonOf, recordableArguments } from "../../core/calls/audit-texts.ts";
import { type Call, isJobRun, SUBSCRIBE } from "../../core/calls/call.ts";
import { describeCall } from "../../core/calls/describe-call.ts";
import { outcomeName } from "../../core/calls/outcome.ts";
import { afterwards, type Stage } from "../../core/calls/stage.ts";
import type { Audit, AuditEvent } from "../../core/identity/audit.ts";
import type { Servers } from "../../core/servers/state/servers.ts";

/** Clients send these as a person types or browses, and they change nothing. */
const UNAUDITED_METHODS = ["completion/complete", "resources/list"];

/** Records each call with its outcome, and never its result. A job is recorded here only when it is submitted. */
export function auditCalls(audit: Audit, settings: Settings, servers: Servers): Stage {
  function eventOf(call: Call): AuditEvent {
    const { view, method, params, caller, job } = call;
    const { action, server, subject } = describeCall(call);
    const meant = server === undefined ? findMeant(servers, method, subject) : undefined;
    const hasArguments = settings.audit.recordsArguments && params.arguments !== undefined;
    return {
      action: job ? "job.submit" : action,
      requestId: caller.requestId,
      traceId: call.span?.traceId,
      client: caller.clientName,
      server: meant?.server ?? server,
      subject: meant?.subject ?? subject,
      asked: meant && subject,
      outcome: "",
      reason: undefined,
      ms: undefined,
      arguments: hasArguments ? argumentsText(recordableArguments(call), view.secrets) : undefined,
      details: call.auditDetails,
    };
  }

  return (call, next) => {
    const { principal, method, job } = call;
    if (isJobRun(call) || UNAUDITED_METHODS.includes(method)) return next(call);
    const started = performance.now();
    let event: AuditEvent | undefined;
    let endJournal: (() => void) | undefined;
    async function journal(): Promise<void> {
      event ??= eventOf(call);
      endJournal ??= await audit.begin(principal, event);
    }
    // V8 puts a function that is written into a property in the old generation, where it would keep the whole call alive.
    call.journal = journal;
    return afterwards(next(call), (outcome) => {
      event ??= eventOf(call);
      event.outcome = outcomeName(outcome);
      event.ms = Math.round(performance.now() - started);
      event.details =
        job && outcome.type === "result" ? { ...call.auditDetails, job: job.id } : call.auditDetails;
      if (outcome.type !== "result" && !call.isUnlogged)
        event.reason = failureReasonOf(outcome, call.view.secrets, settings.audit.recordsArguments);
      if (!call.isUnlogged) audit.record(principal, event);
      endJournal?.();
      return outcome;
    });
  };
}

/** Lets a call go on to its server only once its start is in the store. */
export const journalCall: Stage = (call, next) => call.journal?.().then(() => next(call)) ?? next(call);

/** A subscription reaches its server earlier in the pipeline than other calls do. */
export const journalSubscription: Stage = (call, next) =>
  call.method === SUBSCRIBE ? journalCall(call, next) : next(call);

/** Finds what a name that the caller's catalog lacks stands for among all the servers. */
function findMeant(
  servers: Servers,
  method: string,
  name: string,
): { server: string; subject: string } | undefined {
  if (method !== "tools/call" && method !== "prompts/get") return undefined;
  const listed = (method === "tools/call" ? servers.catalog.tools : servers.catalog.prompts).get(name);
  if (listed) return { server: listed.server.name, subject: listed.definition.name };
  // That catalog lacks held tools, private nodes, and servers that need the caller's own credentials.
  const { separator } = servers.names;
  const server = servers.all().find((each) => name.startsWith(each.name + separator))?.name;
  return server === undefined ? undefined : { server, subject: name.slice(server.length + separator.length) };
}
