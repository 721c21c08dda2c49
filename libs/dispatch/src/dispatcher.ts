import { Failure, type JsonObject } from "@toolyard/base";
import type { ServerConfig, StdioServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import { StoreError } from "@toolyard/store";
import type {
  Call,
  SandboxStatus,
  ServerManifest,
  Subscriber,
  Subscription,
  UpstreamEvent,
  UpstreamOptions,
} from "@toolyard/upstream";

/** Where work on a server runs. Its inputs are plain JSON and a line back to the caller. */
export interface Dispatcher {
  /** Why the server cannot be started, where that is known without trying. */
  whyCannotStart(server: ServerConfig): string | undefined;
  /** What an operator should know of where the server runs. */
  warningsAbout(server: ServerConfig): string[];
  sandboxOf(server: StdioServer): SandboxStatus;
  discover(server: ServerConfig, signal: AbortSignal): Promise<ServerManifest>;
  /** Runs the call at most once. */
  call(call: Call, line: CallerChannel, durable?: DurableCallOptions): Promise<JsonObject>;
  /** Follows a durable call from any process, with its progress, to its outcome. An abort leaves it running. */
  rejoin(place: string, follower: Subscriber): Promise<JsonObject>;
  /** Stops a durable call if it still runs, and forgets its outcome. */
  discard(place: string): Promise<void>;
  /** Notifies `SUBSCRIBED`, then updates. It only ever rejects: on abort, or when the server is lost. */
  subscribe(subscription: Subscription, subscriber: Subscriber): Promise<never>;
  /** Ends the conversation of this name, and closes the connections that are kept under it. */
  release(name: string): Promise<void>;
  /** Closes the connections of a server that was changed or removed, once its calls have ended. */
  retire(fingerprint: string): void;
  /** The same for a server that this process no longer needs, but that others, or a conversation, may still be using. */
  forget(fingerprint: string): void;
  close(): Promise<void>;
}

/** Makes a call outlast this process, if it runs in another. */
export interface DurableCallOptions {
  timeoutMs: number;
  /** How long the outcome waits to be collected. */
  keepMs: number;
  /**
   * The call is made only once this has resolved. With a `place` it runs in another process, as if
   * followed by `rejoin`; with none it ends with this one.
   */
  onStart(place?: string): Promise<void>;
}

export type DispatchEvent = UpstreamEvent | { type: "workers_changed"; joined: boolean };

export interface DispatcherOptions extends Omit<UpstreamOptions, "onEvent"> {
  onEvent(event: DispatchEvent): Promise<boolean> | undefined;
}

/** Nothing has run, through no fault of the server's, so the same call may be made later. */
export class NotRun extends Failure {
  constructor(message: string) {
    super("unavailable", message);
  }
}

/** For an error from before a call was sent: an outage of the store has then cost nothing. */
export function beforeSending(error: unknown): unknown {
  return error instanceof StoreError ? new NotRun(`${error.message} Nothing was run.`) : error;
}

/** A discovery found what `whyCannotStart` could not know. */
export class CannotStart extends Failure {
  constructor(message: string) {
    super("unavailable", message);
  }
}

export function jobTimeout(ms: number): Failure {
  return new Failure(
    "timeout",
    `The job timed out after ${ms / 1000} s (job_timeout), and was stopped. It may have had an effect.`,
  );
}

export function lostInCall(role: "worker" | "gateway", server: string): Failure {
  return new Failure(
    "outcome_unknown",
    `The ${role} that was calling server "${server}" was lost. The outcome of the call is unknown, and it was not sent again.`,
  );
}
