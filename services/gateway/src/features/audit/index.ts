import { settlesWithin } from "@toolyard/base";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Feature } from "../../inbound/feature.ts";
import { type ArchiveDeps, AuditArchive } from "./archive.ts";
import { createFileChanges, type FileChangesDeps } from "./file-changes.ts";
import type { FilterDeps } from "./filter.ts";
import { auditRoutes } from "./routes.ts";
import { auditCalls, journalCall, journalSubscription } from "./stages.ts";
import { AuditWriter } from "./writer.ts";

/** How long a start or a shutdown waits for an edit of the files to be recorded. */
const EDITS_WAIT_MS = 1000;

type AuditDeps = ArchiveDeps &
  FileChangesDeps &
  FilterDeps & { loader: ServerLoader; isInsideNode?: boolean };

/** Records every call and change in the audit log, and serves the log on the API. */
export function createAuditLog(deps: AuditDeps) {
  const { store, settings, audit, servers, loader, editor, log, metrics } = deps;
  const archive = new AuditArchive(deps, settings.audit.retentionSeconds * 1000);
  const writer = new AuditWriter({
    journal: store.audit.journal,
    deliver: () => archive.deliver(),
    log,
    metrics,
  });
  audit.sink = writer;

  const files = createFileChanges(deps);
  const watchesFiles = deps.longLived && !deps.isInsideNode;
  editor.fileEditListeners.push(files.onApiEdit);
  if (watchesFiles) loader.fileListeners.push(files.onServersRead);

  return {
    api: auditRoutes(archive, () => writer.flush(), deps),
    stages: { audit: auditCalls(audit, settings, servers), journalSubscription, journalCall },
    start: () => archive.start(),
    async onListen() {
      files.onSettingsRead();
      await settlesWithin(files.settled(), EDITS_WAIT_MS);
    },
    onSettingsChange: watchesFiles ? files.onSettingsRead : undefined,
    async stop() {
      await settlesWithin(files.settled(), EDITS_WAIT_MS);
      await writer.close();
      await archive.close();
    },
  } satisfies Feature;
}
