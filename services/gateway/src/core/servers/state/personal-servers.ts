import type { Credentials, ServerConfig } from "@toolyard/config";
import { fingerprint } from "@toolyard/upstream";
import { Server } from "./server.ts";
import { deleteManifest } from "./stored-manifests.ts";
import { ServerTracker, type TrackerOptions } from "./tracker.ts";

const MAX_PERSONAL_SERVERS = 5000;
const MIN_IDLE_MS = 30 * 60_000;

interface PersonalServer {
  base: Server;
  server: Server;
  tracker: ServerTracker;
  credentials: Credentials;
  restored: Promise<void>;
}

/** Servers as they run with one person's grant or secret. Each has its own health, lists and connections. */
export class PersonalServers {
  readonly #options: TrackerOptions;
  readonly #byFingerprint = new Map<string, PersonalServer>();

  constructor(options: TrackerOptions) {
    this.#options = options;
  }

  /** `restored` resolves once the server's stored lists have been loaded. */
  of(
    base: Server,
    plain: ServerConfig,
    credentials: Credentials,
  ): { server: Server; restored?: Promise<void> } {
    const config = { ...plain, credentials };
    const entry = { ...base.entry, config };
    const known = this.#byFingerprint.get(fingerprint(config));
    if (known)
      return known.base === base
        ? known
        : Object.assign(known, { base, server: new Server(entry, known.tracker) });

    const { dispatcher, longLived, onChange } = this.#options;
    const isFull = this.#byFingerprint.size >= MAX_PERSONAL_SERVERS;
    const error = isFull
      ? `The limit of ${MAX_PERSONAL_SERVERS} servers with personal credentials is reached.`
      : dispatcher.whyCannotStart(config);
    if (error !== undefined) return { server: new Server(entry, { state: "skipped", error }) };
    const tracker = new ServerTracker(config, this.#options);
    const restored = tracker
      .restore(undefined)
      // Without its stored lists, the server is only listed later.
      .catch(() => {})
      .then(() => {
        if (longLived) void tracker.refresh();
        onChange();
      });
    const personal = { base, server: new Server(entry, tracker), tracker, credentials, restored };
    this.#byFingerprint.set(tracker.fingerprint, personal);
    return personal;
  }

  servers(): Server[] {
    return [...this.#byFingerprint.values()].map(({ server }) => server);
  }

  /** Stops the personal servers whose connection settings an edit has changed. */
  dropChanged(find: (name: string) => Server | undefined): void {
    for (const personal of this.#byFingerprint.values()) {
      const config = find(personal.base.name)?.entry.config;
      if (
        !config ||
        fingerprint({ ...config, credentials: personal.credentials }) !== personal.tracker.fingerprint
      )
        this.#end(personal, "retire");
    }
  }

  /** Stops the personal servers that have gone unused, or whose holder no longer has those credentials. */
  async sweep(
    credentialsOf: (holder: string, server: ServerConfig) => Promise<Credentials | undefined>,
  ): Promise<void> {
    const before = this.#byFingerprint.size;
    for (const personal of [...this.#byFingerprint.values()]) {
      const { server, tracker, credentials } = personal;
      const { config } = server.entry;
      if (!config) continue;
      const now = await credentialsOf(credentials.holder, config);
      const idleMs = Math.max(MIN_IDLE_MS, config.idleTimeoutSeconds * 1000);
      if (fingerprint({ ...config, credentials: now }) !== tracker.fingerprint) this.#end(personal, "retire");
      else if (Date.now() - tracker.usedAt > idleMs) this.#end(personal, "retireWhenUnused");
    }
    if (this.#byFingerprint.size !== before) this.#options.onChange();
  }

  #end({ tracker }: PersonalServer, how: "retire" | "retireWhenUnused"): void {
    tracker.stop();
    this.#byFingerprint.delete(tracker.fingerprint);
    this.#options.dispatcher[how](tracker.fingerprint);
    // If the stored lists cannot be deleted now, they expire later.
    if (how === "retire") deleteManifest(this.#options.store, tracker.fingerprint).catch(() => {});
  }
}
