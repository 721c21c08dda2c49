import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { objectOf, onAbort, stringOf } from "@toolyard/base";
import { networkReasonOf, webSocketAgentFor } from "@toolyard/http-client";
import { INSTANCE_HEADER, PROTOCOL, SOCKET_OPTIONS } from "./frames.ts";
import { Tunnel, type TunnelOptions } from "./tunnel.ts";

const HANDSHAKE_MS = 10_000;
const MIN_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 3000;
/** A tunnel that lasts this long resets the backoff. */
const STABLE_MS = 10_000;
const MAX_REFUSAL_BYTES = 4096;

/** The hub has rejected this node, so dialling again would not help. */
export class RejectedByHub extends Error {}

export interface DialOptions extends TunnelOptions {
  url: string;
  token: string;
  onReady(): void;
  /** Called when a tunnel is lost or cannot be opened. Another attempt follows. */
  onFailure(reason: string): void;
}

export interface Dialler {
  /** Rejects with `RejectedByHub`, or resolves after `drain` or `close`. */
  ended: Promise<void>;
  readonly isConnected: boolean;
  /** Tells the hub to send no new calls. Running calls continue. */
  drain(): void;
  close(): void;
}

/** Keeps a tunnel open from the node to the hub, and dials again when the tunnel is lost. */
export function keepDialling(options: DialOptions): Dialler {
  const stopping = new AbortController();
  const { signal } = stopping;
  const headers = { authorization: `Bearer ${options.token}`, [INSTANCE_HEADER]: randomUUID() };
  /** There can be several, because the tunnel to a stopping hub stays open until its last calls end. */
  const tunnels = new Set<Tunnel>();

  async function serve(): Promise<void> {
    const tunnel = await dial(options, headers, signal);
    tunnels.add(tunnel);
    void tunnel.ended.then(() => tunnels.delete(tunnel));
    void tunnel.ready.then(options.onReady);
    const closed = await Promise.race([tunnel.ended, tunnel.leaving]);
    throw closed?.isFinal
      ? new RejectedByHub(closed.reason)
      : new Error(closed?.reason ?? "the hub is stopping");
  }

  async function keepServing(): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const started = Date.now();
      await serve().catch((error) => {
        if (signal.aborted) return;
        if (error instanceof RejectedByHub) throw error;
        options.onFailure(networkReasonOf(error));
      });
      if (Date.now() - started > STABLE_MS) failures = 0;
      // The jitter keeps all of a hub's nodes from reconnecting at the same moment.
      const pauseMs = Math.min(MIN_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  return {
    ended: keepServing(),
    get isConnected() {
      return tunnels.size > 0;
    },
    drain() {
      stopping.abort();
      for (const tunnel of tunnels) tunnel.announce("leaving");
    },
    close() {
      stopping.abort();
      for (const tunnel of tunnels) tunnel.close("the node stopped");
    },
  };
}

async function dial(
  options: DialOptions,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Tunnel> {
  // A gateway imports this library too, and may never have a tunnel.
  const { WebSocket } = await import("ws");
  const failed = new AbortController();
  const agent = await webSocketAgentFor(options.url, failed.signal);
  signal.throwIfAborted();
  const socket = new WebSocket(options.url, PROTOCOL, { ...SOCKET_OPTIONS, headers, agent });
  let abandon = (_why: string): void => {};
  const timer = setTimeout(() => abandon(`no answer came within ${HANDSHAKE_MS / 1000} s`), HANDSHAKE_MS);
  return new Promise<Tunnel>((resolve, reject) => {
    function fail(error: unknown): void {
      stopListening();
      reject(error);
      socket.terminate();
      failed.abort();
    }
    abandon = (why) => fail(new Error(why));
    const stopListening = onAbort(signal, () => abandon("the node is stopping"));
    socket.on("error", fail).on("unexpected-response", (_request, reply) => refusalIn(reply).then(fail));
    socket.once("open", () => {
      stopListening();
      resolve(new Tunnel(socket, options));
    });
  }).finally(() => clearTimeout(timer));
}

async function refusalIn(reply: IncomingMessage): Promise<Error> {
  const isShort = Number(reply.headers["content-length"]) <= MAX_REFUSAL_BYTES;
  const { code, detail } = objectOf(isShort && (await json(reply).catch(() => {})));
  // A 401 from a proxy has no such code, and may be temporary.
  if (code === "unauthenticated") return new RejectedByHub(stringOf(detail));
  return new Error(stringOf(detail) || `the hub's URL answered HTTP ${reply.statusCode}`);
}
