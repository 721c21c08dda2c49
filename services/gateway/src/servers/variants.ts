import type { Credentials, ServerConfig } from "@toolyard/config";
import { fingerprint } from "@toolyard/upstream";
import { Server } from "./server.ts";
import { dropOffer } from "./stored-offers.ts";
import { Tracker, type TrackerOptions } from "./tracker.ts";

const MAX_VARIANTS = 5000;
const MIN_IDLE_MS = 30 * 60_000;

interface Variant {
  base: Server;
  server: Server;
  tracker: Tracker;
  credentials: Credentials;
  restored: Promise<void>;
}

/** Servers as they are for one holder of a grant or a secret: each with its own health, lists and connections. */
export class Variants {
  readonly #options: TrackerOptions;
  readonly #byFingerprint = new Map<string, Variant>();

  constructor(options: TrackerOptions) {
    this.#options = options;
  }

  /** `restored` resolves once it has its stored lists. */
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
    const isFull = this.#byFingerprint.size >= MAX_VARIANTS;
    const error = isFull
      ? `The limit of ${MAX_VARIANTS} servers with personal credentials is reached.`
      : dispatcher.whyCannotStart(config);
    if (error !== undefined) return { server: new Server(entry, { state: "skipped", error }) };
    const tracker = new Tracker(config, this.#options);
    const restored = tracker
      .restore(undefined)
      // Without its stored lists it only starts more slowly.
      .catch(() => {})
      .then(() => {
        if (longLived) void tracker.refresh();
        onChange();
      });
    const variant = { base, server: new Server(entry, tracker), tracker, credentials, restored };
    this.#byFingerprint.set(tracker.fingerprint, variant);
    return variant;
  }

  servers(): Server[] {
    return [...this.#byFingerprint.values()].map(({ server }) => server);
  }

  /** Follows an edit of the servers. Those whose connection settings have changed are ended. */
  keepFor(find: (name: string) => Server | undefined): void {
    for (const variant of this.#byFingerprint.values()) {
      const config = find(variant.base.name)?.entry.config;
      if (
        !config ||
        fingerprint({ ...config, credentials: variant.credentials }) !== variant.tracker.fingerprint
      )
        this.#end(variant, "retire");
    }
  }

  /** Ends those whose credentials their holder no longer has, and those that have gone unused. */
  async sweep(
    credentialsOf: (holder: string, server: ServerConfig) => Promise<Credentials | undefined>,
  ): Promise<void> {
    const before = this.#byFingerprint.size;
    for (const variant of [...this.#byFingerprint.values()]) {
      const { server, tracker, credentials } = variant;
      const { config } = server.entry;
      if (!config) continue;
      const now = await credentialsOf(credentials.holder, config);
      const idleMs = Math.max(MIN_IDLE_MS, config.idleTimeoutSeconds * 1000);
      if (fingerprint({ ...config, credentials: now }) !== tracker.fingerprint) this.#end(variant, "retire");
      else if (Date.now() - tracker.wantedAt > idleMs) this.#end(variant, "forget");
    }
    if (this.#byFingerprint.size !== before) this.#options.onChange();
  }

  #end({ tracker }: Variant, how: "retire" | "forget"): void {
    tracker.stop();
    this.#byFingerprint.delete(tracker.fingerprint);
    this.#options.dispatcher[how](tracker.fingerprint);
    // Lists that cannot be dropped now expire.
    if (how === "retire") dropOffer(this.#options.store, tracker.fingerprint).catch(() => {});
  }
}
