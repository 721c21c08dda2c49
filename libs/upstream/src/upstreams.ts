import { Failure, type JsonObject, messageOf } from "@toolyard/base";
import { resolveTarget, type ServerConfig } from "@toolyard/config";
import { type Dial, HttpAgent } from "@toolyard/http-client";
import type { CallerChannel } from "@toolyard/mcp";
import type { Call, Subscriber, Subscription } from "./calls/call.ts";
import { fingerprint } from "./calls/fingerprint.ts";
import type { ServerManifest } from "./client/manifest.ts";
import { createQueueMeter, createSpareMeter } from "./connections/metrics.ts";
import { Conversations, type ConversationsOptions } from "./conversations/conversations.ts";
import { kindOf } from "./kinds/kind-of.ts";
import { Supervisor } from "./processes/supervisor.ts";
import { removeUserDirs, userDirOf } from "./processes/user-dir.ts";
import { Upstream, type UpstreamContext } from "./upstream.ts";

/** How often a server that is no longer needed is checked for conversations that still use it. */
const RETIRE_RETRY_MS = 60_000;

type BuiltHere = "supervisor" | "agent" | "tunnelAgent" | "conversations" | "queueMeter" | "spareMeter";

export interface UpstreamOptions extends Omit<UpstreamContext, BuiltHere>, ConversationsOptions {
  /** Opens a stream through a reverse node's tunnel. */
  dialNode?: Dial;
}

/** Every connection that this process has to a server. */
export class Upstreams {
  readonly #options: UpstreamContext;
  readonly #upstreams = new Map<string, Upstream>();
  readonly #retiring = new Set<Upstream>();
  readonly #retireTimers = new Map<string, NodeJS.Timeout>();
  #closed = false;

  constructor(options: UpstreamOptions) {
    const { metrics } = options;
    const supervisor = new Supervisor();
    const help = "Stdio servers that this process has started, and that still run.";
    metrics.observe("server_processes", help, [], () => supervisor.count);
    this.#options = {
      ...options,
      agent: new HttpAgent(),
      tunnelAgent: new HttpAgent({ dial: options.dialNode }),
      supervisor,
      conversations: new Conversations(options),
      queueMeter: createQueueMeter(metrics),
      spareMeter: createSpareMeter(metrics),
    };
  }

  /** Why this process cannot start the server, such as a missing variable. */
  whyCannotStart(server: ServerConfig): string | undefined {
    const { variables, dataDir } = this.#options;
    try {
      const userDir = userDirOf(dataDir, undefined, server.name);
      const target = resolveTarget(server, { ...variables, userDir });
      kindOf(server).checkCanStart?.(target, this.#options);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  warningsAbout(server: ServerConfig): string[] {
    return kindOf(server).warningsAbout?.(server, this.#options) ?? [];
  }

  /** The tools wait up to `listWaitMs` for a slow list of prompts or resources, or else only briefly. */
  async discover(server: ServerConfig, signal: AbortSignal, listWaitMs = 0): Promise<ServerManifest> {
    return this.#upstreamOf(server).discover({ signal, waitsUntil: Date.now() + listWaitMs });
  }

  /** `onStart` runs when the call leaves the queue. If it rejects, the call fails with that error, unsent. */
  async call(call: Call, caller: CallerChannel, onStart?: () => Promise<void>): Promise<JsonObject> {
    return await this.#upstreamOf(call.server).call(call, caller, onStart);
  }

  async subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never> {
    return this.#upstreamOf(subscription.server).subscribe(subscription, subscriber);
  }

  /** Closes a caller's `session` connections, and those of their conversation. */
  release(affinity: string, conversation: string): void {
    for (const upstream of this.#upstreams.values()) upstream.release(affinity);
    this.#options.conversations.release(conversation);
  }

  /** Closes every connection that is the person's alone, with the calls on it. */
  releasePerson(person: string): void {
    for (const upstream of this.#upstreams.values()) upstream.releasePerson(person);
    this.#options.conversations.releasePerson(person);
  }

  /** Deletes the person's folders, once their processes have ended and can write no more. */
  async removePerson(person: string): Promise<void> {
    this.releasePerson(person);
    for (const upstream of this.#retiring) upstream.releasePerson(person);
    await this.#options.supervisor.stopped();
    await removeUserDirs(this.#options.dataDir, person);
  }

  /** Closes the connections of the server with this fingerprint, once its calls have ended. */
  retire(key: string): void {
    const upstream = this.#upstreams.get(key);
    if (!upstream) return;
    this.#cancelRetirement(key);
    this.#upstreams.delete(key);
    this.#retiring.add(upstream);
    void upstream
      .idle()
      .then(() => upstream.close())
      .then(() => this.#retiring.delete(upstream));
  }

  /** Retires the server once its conversations have ended too, unless it is used again first. */
  retireWhenUnused(key: string): void {
    this.#cancelRetirement(key);
    if (!this.#upstreams.get(key)?.hasConversations) this.retire(key);
    else this.#retireTimers.set(key, setTimeout(() => this.retireWhenUnused(key), RETIRE_RETRY_MS).unref());
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#options.conversations.close();
    await Promise.all([...this.#upstreams.values(), ...this.#retiring].map((upstream) => upstream.close()));
    await this.#options.supervisor.close();
    await Promise.all([this.#options.agent.destroy(), this.#options.tunnelAgent.destroy()]);
  }

  #cancelRetirement(key: string): void {
    clearTimeout(this.#retireTimers.get(key));
    this.#retireTimers.delete(key);
  }

  #upstreamOf(server: ServerConfig): Upstream {
    if (this.#closed) throw new Failure("unavailable", "Toolyard is shutting down.");
    const key = fingerprint(server);
    this.#cancelRetirement(key);
    let upstream = this.#upstreams.get(key);
    if (!upstream) {
      upstream = new Upstream(server, this.#options);
      this.#upstreams.set(key, upstream);
    }
    return upstream;
  }
}
