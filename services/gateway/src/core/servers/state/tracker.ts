import { isDeepStrictEqual } from "node:util";
import { backoffMs, Failure, isFailure, messageOf } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import { CannotStart, type Dispatcher, NotRun } from "@toolyard/dispatch";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { fingerprint, type ServerManifest } from "@toolyard/upstream";
import type { AcceptedDefinitions } from "./accepted-definitions.ts";
import type { AcceptedIds } from "./held-tools.ts";
import { loadFormat1Manifest, loadManifest, MANIFEST_CHANNEL, saveManifest } from "./stored-manifests.ts";

/** A server that announces changes without pause is read no more often than this. */
const MIN_INTERVAL_MS = 500;
/** Not every server announces its changes, so lists older than this are read again when asked for. */
const STALE_MS = 5 * 60_000;

export interface TrackerOptions {
  dispatcher: Dispatcher;
  store: Store;
  acceptedDefinitions: AcceptedDefinitions;
  log: Logger;
  discoveryTimeoutSeconds: number;
  /** Whether to retry and to follow announcements. A single command does neither. */
  longLived: boolean;
  onChange(): void;
}

/** Keeps one server's health and its last good lists. */
export class ServerTracker {
  readonly fingerprint: string;
  readonly createdAt = Date.now();
  state: "idle" | "starting" | "ready" | "down" | "skipped" | "sign-in needed" = "idle";
  error: string | undefined;
  manifest: ServerManifest | undefined;
  /** The ids of the accepted tool definitions, under `pin_definitions`. */
  accepted: AcceptedIds | undefined;
  readAt = 0;
  /** When the server last answered anything. */
  seenAt = 0;
  usedAt = Date.now();
  readonly #server: ServerConfig;
  readonly #options: TrackerOptions;
  #discovery: { done: Promise<void>; controller: AbortController } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #mustReadAgain = false;
  /** Whether the last discovery never got as far as the server. */
  #wasUnreachable = false;
  #triedAt = 0;
  #failures = 0;
  #stopped = false;

  constructor(server: ServerConfig, options: TrackerOptions) {
    this.fingerprint = fingerprint(server);
    this.#server = server;
    this.#options = options;
  }

  /** The first discovery, while it runs. */
  get starting(): Promise<void> | undefined {
    return this.state === "starting" ? this.#discovery?.done : undefined;
  }

  /** Loads the stored manifest. With none, it uses `inherited`, the one from before the server was edited. */
  async restore(inherited: ServerManifest | undefined): Promise<void> {
    const { store } = this.#options;
    const stored =
      (await loadManifest(store, this.fingerprint)) ?? (await loadFormat1Manifest(store, this.#server));
    this.manifest = stored?.offer ?? inherited;
    this.readAt = stored?.readAt ?? 0;
    this.seenAt = this.readAt;
    await this.#loadAccepted();
  }

  /** Loads the manifest that another process has stored. */
  async reloadStored(): Promise<void> {
    const stored = await loadManifest(this.#options.store, this.fingerprint);
    if (!stored || stored.readAt <= this.readAt || this.#stopped) return;
    if (!isDeepStrictEqual(stored.offer, this.manifest)) this.manifest = stored.offer;
    this.readAt = stored.readAt;
    await this.reloadAccepted();
  }

  async reloadAccepted(): Promise<void> {
    await this.#loadAccepted();
    this.#options.onChange();
  }

  markUsed(): void {
    this.usedAt = Date.now();
  }

  /** Tries a discovery now, without waiting for the back-off. */
  retry(): void {
    this.#failures = 0;
    if (this.#discovery) return;
    if (this.#wasUnreachable) this.state = "starting";
    void this.refresh();
  }

  /** Reads the lists of a node that has reconnected, and may run another version now. It never rejects. */
  async reconnect(): Promise<void> {
    await this.#discovery?.done;
    if (!this.#discovery) {
      this.#options.dispatcher.retire(this.fingerprint);
      this.#failures = 0;
      if (this.state === "down") this.state = "starting";
    }
    await this.refresh();
  }

  /** Reads the lists now, or joins the discovery that is under way. It never rejects. */
  refresh(): Promise<void> {
    if (this.#stopped) return Promise.resolve();
    if (!this.#discovery) {
      const controller = new AbortController();
      this.#discovery = { controller, done: this.#read(controller) };
    }
    return this.#discovery.done;
  }

  refreshIfStale(): void {
    const isWaiting = this.#timer !== undefined;
    if (!isWaiting && Date.now() - Math.max(this.readAt, this.#triedAt) > STALE_MS) void this.refresh();
  }

  refreshSoon(): void {
    if (this.#discovery) this.#mustReadAgain = true;
    else this.#schedule(this.#triedAt + MIN_INTERVAL_MS - Date.now());
  }

  /** Starts a discovery when a call's outcome contradicts the state. */
  reportReachable(isReachable: boolean): void {
    if (isReachable) this.seenAt = Date.now();
    if (this.state === (isReachable ? "down" : "ready")) this.refreshSoon();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#discovery?.controller.abort(new Failure("cancelled", "The server is no longer wanted."));
  }

  async #read(controller: AbortController): Promise<void> {
    const { dispatcher, discoveryTimeoutSeconds: seconds } = this.#options;
    if (this.state === "idle") this.state = "starting";
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#triedAt = Date.now();
    const message = `Server "${this.#server.name}" did not answer within ${seconds} s (discovery_timeout).`;
    const deadline = setTimeout(() => controller.abort(new Failure("timeout", message)), seconds * 1000);
    try {
      await this.#accept(await dispatcher.discover(this.#server, controller.signal));
    } catch (error) {
      if (!this.#stopped) this.#fail(error);
    }
    clearTimeout(deadline);
    this.#discovery = undefined;
    if (this.#stopped) return;
    if (this.#failures > 0) this.#schedule(backoffMs(this.#failures));
    else if (this.#mustReadAgain) this.refreshSoon();
    this.#mustReadAgain = false;
    this.#options.onChange();
  }

  async #accept(read: ServerManifest): Promise<void> {
    const { store, acceptedDefinitions, log } = this.#options;
    const manifest = withMissingLists(read, this.manifest);
    const readAt = Date.now();
    const hasChanged = !isDeepStrictEqual(manifest, this.manifest);
    try {
      const tools = [...manifest.tools, ...(manifest.legacy?.tools ?? [])];
      if (this.#server.pinsDefinitions) await acceptedDefinitions.recordListed(this.#server, tools);
      await this.#loadAccepted();
      await saveManifest(store, this.fingerprint, { offer: manifest, readAt });
      if (hasChanged) await store.publish(MANIFEST_CHANNEL, this.fingerprint);
    } catch (err) {
      log.warn({ err, server: this.#server.name }, "its catalog could not be stored");
    }
    if (this.state === "down") log.info({ server: this.#server.name }, "is back");
    if (hasChanged) this.manifest = manifest;
    this.readAt = readAt;
    this.seenAt = readAt;
    this.#wasUnreachable = false;
    this.state = "ready";
    this.error = undefined;
    // A list that failed is retried three times, and then left until it is stale.
    this.#failures = read.warnings.length > 0 && this.#failures < 3 ? this.#failures + 1 : 0;
  }

  async #loadAccepted(): Promise<void> {
    if (!this.#server.pinsDefinitions) return;
    const accepted = await this.#options.acceptedDefinitions.acceptedOf(this.#server);
    if (!isDeepStrictEqual(accepted, this.accepted)) this.accepted = accepted;
  }

  #fail(cause: unknown): void {
    const error = messageOf(cause);
    if (isFailure(cause, "sign_in_needed")) {
      // A retry would not help. After a sign-in, the personal server has its own tracker.
      [this.state, this.error, this.manifest, this.#failures] = ["sign-in needed", error, undefined, 0];
      return;
    }
    const isSkipped = cause instanceof CannotStart;
    if (error !== this.error && this.#options.longLived && !isSkipped) this.#options.log.warn(error);
    if (this.readAt === 0 || isSkipped) this.manifest = undefined;
    this.#wasUnreachable = cause instanceof NotRun;
    this.state = isSkipped ? "skipped" : "down";
    this.error = error;
    this.#failures++;
  }

  #schedule(ms: number): void {
    if (!this.#options.longLived || this.#stopped) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.refresh(), Math.max(ms, 0)).unref();
  }
}

/** A list that could not be read stays as it was in `previous`. */
export function withMissingLists(read: ServerManifest, previous: ServerManifest | undefined): ServerManifest {
  return {
    ...read,
    prompts: read.prompts ?? previous?.prompts ?? [],
    resources: read.resources ?? previous?.resources ?? [],
    resourceTemplates: read.resourceTemplates ?? previous?.resourceTemplates ?? [],
  };
}
