import { isDeepStrictEqual } from "node:util";
import { backoffMs, Failure, isFailure, messageOf, retryAfterOf } from "@toolyard/base";
import { prepareListing } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import { CannotStart, type Dispatcher, NotRun } from "@toolyard/dispatch";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { fingerprint, type ServerManifest, variantsOf, withMissingLists } from "@toolyard/upstream";
import type { AcceptedDefinitions } from "./accepted-definitions.ts";
import type { AcceptedIds } from "./held-tools.ts";
import { loadFormerManifest, loadManifest, MANIFEST_CHANNEL, saveManifest } from "./stored-manifests.ts";

/** A server that announces changes without pause is read no more often than this. */
const MIN_INTERVAL_MS = 500;
/** Not every server announces its changes, so lists older than this are read again when asked for. */
const STALE_MS = 5 * 60_000;
/** The part of `discovery_timeout` for which a background discovery waits for slow prompts or resources. */
const LIST_WAIT_SHARE = 0.8;
const SUPERSEDED = new Failure("cancelled", "A newer discovery has taken this one's place.");

interface Discovery {
  done: Promise<void>;
  controller: AbortController;
  /** Whether the tools are known already, so that it can wait for slow lists. Any other discovery replaces it. */
  isBackground: boolean;
}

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
  #discovery: Discovery | undefined;
  #timer: NodeJS.Timeout | undefined;
  #mustReadAgain = false;
  /** Whether the last discovery never got as far as the server. */
  #wasUnreachable = false;
  #triedAt = 0;
  #failures = 0;
  /** When the server's last `Retry-After` runs out. */
  #busyUntil = 0;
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
      (await loadManifest(store, this.fingerprint)) ?? (await loadFormerManifest(store, this.#server));
    this.manifest = stored?.offer ?? inherited;
    this.readAt = stored?.readAt ?? 0;
    this.seenAt = this.readAt;
    await this.#loadAccepted();
  }

  /** Loads the manifest that another process has stored. */
  async reloadStored(): Promise<void> {
    const stored = await loadManifest(this.#options.store, this.fingerprint);
    if (stored && stored.readAt > this.readAt) await prepareListing(stored.offer);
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
    const running = this.#discovery;
    if (!running?.isBackground) return this.#start(false);
    running.controller.abort(SUPERSEDED);
    return running.done.then(() => this.refresh());
  }

  refreshIfStale(): void {
    const isWaiting = this.#timer !== undefined;
    if (!isWaiting && Date.now() - Math.max(this.readAt, this.#triedAt) > STALE_MS)
      void this.#start(this.state === "ready");
  }

  refreshSoon(): void {
    if (this.#discovery?.isBackground) this.#discovery.controller.abort(SUPERSEDED);
    if (this.#discovery) this.#mustReadAgain = true;
    else this.#schedule(this.#triedAt + MIN_INTERVAL_MS - Date.now(), false);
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

  #start(isBackground: boolean): Promise<void> {
    if (this.#stopped) return Promise.resolve();
    if (!this.#discovery) {
      const controller = new AbortController();
      this.#discovery = { controller, isBackground, done: this.#read(controller, isBackground) };
    }
    return this.#discovery.done;
  }

  async #read(controller: AbortController, isBackground: boolean): Promise<void> {
    const { dispatcher, discoveryTimeoutSeconds: seconds } = this.#options;
    if (this.state === "idle") this.state = "starting";
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#triedAt = Date.now();
    const message = `Server "${this.#server.name}" did not answer within ${seconds} s (discovery_timeout).`;
    const deadline = setTimeout(() => controller.abort(new Failure("timeout", message)), seconds * 1000);
    try {
      const listWaitMs = isBackground ? seconds * 1000 * LIST_WAIT_SHARE : 0;
      const read = await dispatcher.discover(this.#server, controller.signal, listWaitMs);
      await this.#accept(read, isBackground);
    } catch (error) {
      if (!this.#stopped && controller.signal.reason !== SUPERSEDED) this.#fail(error);
    }
    clearTimeout(deadline);
    this.#discovery = undefined;
    if (this.#stopped) return;
    const isReady = this.state === "ready";
    if (this.#mustReadAgain && (isReady || this.#failures === 0)) this.refreshSoon();
    else if (this.#failures > 0) this.#schedule(backoffMs(this.#failures), isReady);
    this.#mustReadAgain = false;
    this.#options.onChange();
  }

  async #accept({ retryAfter = 0, ...read }: ServerManifest, isBackground: boolean): Promise<void> {
    const { store, acceptedDefinitions, log } = this.#options;
    const manifest = withMissingLists(read, this.manifest);
    const readAt = Date.now();
    const hasChanged = !isDeepStrictEqual(manifest, this.manifest);
    try {
      const tools = variantsOf(manifest).flatMap(({ tools }) => tools);
      if (this.#server.pinsDefinitions) await acceptedDefinitions.recordListed(this.#server, tools);
      await this.#loadAccepted();
      await saveManifest(store, this.fingerprint, { offer: manifest, readAt });
      if (hasChanged) await store.publish(MANIFEST_CHANNEL, this.fingerprint);
    } catch (err) {
      log.warn({ err, server: this.#server.name }, "its catalog could not be stored");
    }
    if (hasChanged) await prepareListing(manifest);
    if (this.state === "down") log.info({ server: this.#server.name }, "is back");
    if (hasChanged) this.manifest = manifest;
    this.readAt = readAt;
    this.seenAt = readAt;
    this.#wasUnreachable = false;
    this.state = "ready";
    this.error = undefined;
    // A list that failed is retried three times, and then left until it is stale.
    const earlier = isBackground ? this.#failures : 0;
    this.#failures = read.warnings.length > 0 && earlier < 3 ? earlier + 1 : 0;
    this.#busyUntil = readAt + retryAfter * 1000;
  }

  async #loadAccepted(): Promise<void> {
    if (!this.#server.pinsDefinitions) return;
    const accepted = await this.#options.acceptedDefinitions.acceptedOf(this.#server);
    if (!isDeepStrictEqual(accepted, this.accepted)) this.accepted = accepted;
  }

  #fail(cause: unknown): void {
    const error = messageOf(cause);
    this.#busyUntil = Date.now() + (retryAfterOf(cause) ?? 0) * 1000;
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

  #schedule(ms: number, isBackground: boolean): void {
    if (!this.#options.longLived || this.#stopped) return;
    clearTimeout(this.#timer);
    const waitMs = Math.max(ms, this.#busyUntil - Date.now(), 0);
    this.#timer = setTimeout(() => void this.#start(isBackground), waitMs).unref();
  }
}
