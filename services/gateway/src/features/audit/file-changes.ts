import { hash } from "node:crypto";
import { canonicalJson, messageOf } from "@toolyard/base";
import { maskDefinition, maskText, type ServerEntry, type Settings } from "@toolyard/config";
import { type Store, update } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { type Audit, type AuditEvent, sourceAccount } from "../../core/identity/audit.ts";
import type { ServerEditor } from "../../core/servers/loading/server-editor.ts";

export interface FileChangesDeps {
  store: Store;
  settings: Settings;
  audit: Audit;
  editor: ServerEditor;
  serverSetId: string;
  log: Logger;
}

const FILES = { server: "mcp.json", profile: "config.yaml", node: "config.yaml" };

type Kind = keyof typeof FILES;
/** What a file defines, by name: a digest of each definition, and what the log may show of it. */
type Definitions = Map<string, { digest: string; details: AuditEvent["details"] }>;

/**
 * Records edits of the config files. The store keeps digests of what was last seen, so an edit is recorded
 * by one replica, and also if it was made while no gateway ran. The first reading records nothing.
 */
export function createFileChanges({ store, settings, audit, editor, serverSetId, log }: FileChangesDeps) {
  const keyOf = (kind: Kind): string => `audit-file:${kind}:${digestOf(serverSetId)}`;
  let pending: Promise<void> = Promise.resolve();

  function enqueue(work: () => Promise<void>): void {
    pending = pending
      .then(work)
      .catch((error) =>
        log.warn(`${messageOf(error)} Edits of the config files are audited at their next reading.`),
      );
  }

  async function recordChanges(kind: Kind, current: Definitions): Promise<void> {
    const [stored, next] = [await store.get(keyOf(kind)), snapshotOf(current)];
    if (stored === next) return;
    if (!(await store.compareAndSet(keyOf(kind), stored, next))) return recordChanges(kind, current);
    const known = new Map<string, string>(JSON.parse(stored ?? next));
    const record = (verb: string, subject: string, details?: AuditEvent["details"]): void => {
      const server = kind === "profile" ? undefined : subject;
      audit.record(sourceAccount(FILES[kind]), {
        action: `${kind}.${verb}`,
        server,
        subject,
        outcome: "ok",
        details,
      });
    };
    for (const [name, { digest, details }] of current) {
      if (known.get(name) !== digest)
        record(known.has(name) || kind === "profile" ? "set" : "add", name, details);
    }
    for (const name of known.keys()) if (!current.has(name)) record("remove", name);
    await audit.flush();
  }

  return {
    onServersRead: (entries: ServerEntry[]): void =>
      enqueue(async () => {
        if ((await store.get(keyOf("server"))) === snapshotOf(serversOf(entries))) return;
        await editor.withFile((current) => recordChanges("server", serversOf(current)));
      }),
    onSettingsRead: (): void =>
      enqueue(async () => {
        await recordChanges(
          "profile",
          definitionsOf(settings.profiles, (rules) => ({ ...rules })),
        );
        await recordChanges("node", definitionsOf(settings.nodes, maskNode));
      }),
    /** The API's route records its own edit, with the person who made it. */
    async onApiEdit(name: string, entries: ServerEntry[]): Promise<void> {
      const digest = serversOf(entries).get(name)?.digest;
      await update(store, keyOf("server"), (stored) => {
        if (stored === undefined) return undefined;
        const others = [...new Map<string, string>(JSON.parse(stored))].filter(([other]) => other !== name);
        return JSON.stringify([...others, ...(digest ? [[name, digest]] : [])].sort());
      });
    },
    settled: (): Promise<void> => pending,
  };
}

function serversOf(entries: ServerEntry[]): Definitions {
  const written = new Map(entries.map(({ name, definition }) => [name, definition]));
  return definitionsOf(written, (definition) => ({ definition: maskDefinition(definition) }));
}

function maskNode({ token: _token, url, ...rest }: { token?: unknown; url?: string }): AuditEvent["details"] {
  return { ...rest, url: url && maskText(url, []) };
}

function definitionsOf<T>(byName: Map<string, T>, show: (value: T) => AuditEvent["details"]): Definitions {
  return new Map(
    [...byName].map(([name, value]) => [name, { digest: digestOf(value), details: show(value) }]),
  );
}

function snapshotOf(definitions: Definitions): string {
  return JSON.stringify([...definitions].map(([name, { digest }]) => [name, digest]).sort());
}

function digestOf(value: unknown): string {
  return hash("sha256", canonicalJson([value]), "hex").slice(0, 16);
}
