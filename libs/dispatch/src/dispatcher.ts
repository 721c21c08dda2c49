import type { JsonObject } from "@toolyard/base";
import type { ServerConfig, StdioServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import type {
  Call,
  SandboxStatus,
  ServerManifest,
  Subscriber,
  Subscription,
  UpstreamEvent,
  UpstreamOptions,
} from "@toolyard/upstream";

/** Decides which process runs the work on a server. Its inputs are plain JSON and a channel to the caller. */
export interface Dispatcher {
  /** Why the server cannot be started, where that is known without trying. */
  whyCannotStart(server: ServerConfig): string | undefined;
  /** What an operator should know of where the server runs. */
  warningsAbout(server: ServerConfig): string[];
  sandboxOf(server: StdioServer): SandboxStatus;
  /** The tools wait up to `listWaitMs` for a slow list of prompts or resources, or else only briefly. */
  discover(server: ServerConfig, signal: AbortSignal, listWaitMs?: number): Promise<ServerManifest>;
  /** Runs the call at most once. */
  call(call: Call, caller: CallerChannel, durable?: DurableCallOptions): Promise<JsonObject>;
  /** Waits in any process for a durable call's outcome, with its progress and questions. An abort leaves it running. */
  rejoin(handle: string, follower: CallerChannel): Promise<JsonObject>;
  /** Stops a durable call if it is still running, and deletes its outcome. */
  discard(handle: string): Promise<void>;
  /** Notifies `SUBSCRIBED`, then updates. It only ever rejects: on abort, or when the server is lost. */
  subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never>;
  /** Ends the conversation of this name, and closes the `session` connections with that affinity. */
  release(name: string): Promise<void>;
  /** Closes the connections that are this person's alone, in every process. */
  releasePerson(person: string): Promise<void>;
  /** Deletes the person's folders. Workers do so afterwards, each by itself. */
  removePerson(person: string): Promise<void>;
  /** Closes the connections of a server that was changed or removed, once its calls have ended. */
  retire(fingerprint: string): void;
  /** Like `retire`, for a server that this process no longer needs but a conversation or a replica may. */
  retireWhenUnused(fingerprint: string): void;
  close(): Promise<void>;
}

/** Lets a call outlive this process, if it runs on a worker. */
export interface DurableCallOptions {
  timeoutMs: number;
  /** How long the outcome waits to be collected. */
  keepMs: number;
  /**
   * The call is made only after this resolves. `handle` identifies the call to `rejoin` and `discard`. It is
   * absent if the call runs in this process, and so ends with it.
   */
  onStart(handle?: string): Promise<void>;
}

type DispatchEvent = UpstreamEvent | { type: "workers_changed"; joined: boolean };

export interface DispatcherOptions extends Omit<UpstreamOptions, "onEvent"> {
  onEvent(event: DispatchEvent): Promise<boolean> | undefined;
}
