import type { Settings } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Audit } from "../../core/identity/audit.ts";
import type { Feature } from "../../inbound/feature.ts";
import { AuditLog } from "./audit-log.ts";
import { auditRoutes } from "./routes.ts";
import { auditCalls } from "./stage.ts";

interface AuditDeps {
  store: Store;
  settings: Settings;
  audit: Audit;
  log: Logger;
}

/** Keeps the audit log in the store, records every call in it, and serves it on the API. */
export function createAuditLog({ store, settings, audit, log }: AuditDeps) {
  const auditLog = new AuditLog(store, settings.audit.retentionSeconds * 1000, log);
  audit.sinks.push(auditLog);
  return {
    api: auditRoutes(auditLog),
    stages: { audit: auditCalls(audit, settings) },
    stop: () => auditLog.close(),
  } satisfies Feature;
}
