import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, objectOf, onAbort, stringOf } from "@toolyard/base";
import { WebSocket } from "ws";
import { INSTANCE_HEADER, PROTOCOL, SOCKET_OPTIONS } from "./frames.ts";
import { Tunnel, type TunnelOptions } from "./tunnel.ts";

const HANDSHAKE_MS = 10_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;
/** A tunnel that lasted this long was not part of a run of failures. */
const STEADY_MS = 10_000;
const MAX_REFUSAL_BYTES = 4096;

/** The hub does not want this node, so dialling again would not help. */
export class CutOff extends Error {}

export interface DialOptions extends TunnelOptions {
  url: string;
  token: string;
  onReady(): void;
  /** A tunnel was lost, or could not be opened. Another try follows. */
  onTrouble(reason: string): void;
}

export interface Dialling {
  /** Rejects with a `CutOff`. Otherwise it settles only after `leave`. */
  ended: Promise<void>;
  readonly isConnected: boolean;
  /** Tells the hub to send no more. What is running goes on. */
  leave(): void;
  close(): void;
}

/** The node's end: keeps a tunnel to the hub open. */
export function keepDialling(options: DialOptions): Dialling {
  const leaving = new AbortController();
  const { signal } = leaving;
  const headers = { authorization: `Bearer ${options.token}`, [INSTANCE_HEADER]: randomUUID() };
  /** One that a stopping hub has left still carries its last calls. */
  const tunnels = new Set<Tunnel>();

  async function serve(): Promise<void> {
    const tunnel = await dial(options, headers, signal);
    tunnels.add(tunnel);
    void tunnel.ended.then(() => tunnels.delete(tunnel));
    void tunnel.ready.then(options.onReady);
    const ending = await Promise.race([tunnel.ended, tunnel.leaving]);
    throw ending?.isFinal ? new CutOff(ending.reason) : new Error(ending?.reason ?? "the hub is stopping");
  }

  async function keepServing(): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const started = Date.now();
      await serve().catch((error) => {
        if (signal.aborted) return;
        if (error instanceof CutOff) throw error;
        options.onTrouble(messageOf(error));
      });
      if (Date.now() - started > STEADY_MS) failures = 0;
      // Random, so that the nodes of a hub that was lost do not all come back at once.
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  return {
    ended: keepServing(),
    get isConnected() {
      return tunnels.size > 0;
    },
    leave() {
      leaving.abort();
      for (const tunnel of tunnels) tunnel.announce("leaving");
    },
    close() {
      leaving.abort();
      for (const tunnel of tunnels) tunnel.close("the node stopped");
    },
  };
}

function dial(options: DialOptions, headers: Record<string, string>, signal: AbortSignal): Promise<Tunnel> {
  const socket = new WebSocket(options.url, PROTOCOL, { ...SOCKET_OPTIONS, headers });
  let giveUp = (_why: string): void => {};
  const timer = setTimeout(() => giveUp(`no answer came within ${HANDSHAKE_MS / 1000} s`), HANDSHAKE_MS);
  return new Promise<Tunnel>((resolve, reject) => {
    function fail(error: unknown): void {
      forget();
      // A name with several addresses fails with one error for each.
      reject(error instanceof AggregateError ? error.errors[0] : error);
      socket.terminate();
    }
    giveUp = (why) => fail(new Error(why));
    const forget = onAbort(signal, () => giveUp("the node is stopping"));
    socket.on("error", fail).on("unexpected-response", (_request, reply) => refusalIn(reply).then(fail));
    socket.once("open", () => {
      forget();
      resolve(new Tunnel(socket, options));
    });
  }).finally(() => clearTimeout(timer));
}

async function refusalIn(reply: IncomingMessage): Promise<Error> {
  const isShort = Number(reply.headers["content-length"]) <= MAX_REFUSAL_BYTES;
  const { code, detail } = objectOf(isShort && (await json(reply).catch(() => {})));
  // A proxy's own 401 has no such code, and may pass.
  if (code === "unauthenticated") return new CutOff(stringOf(detail));
  return new Error(stringOf(detail) || `the hub's URL answered HTTP ${reply.statusCode}`);
}
