import { randomUUID } from "node:crypto";
import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { Failure, upToEntries } from "@toolyard/base";
import { bearerIn } from "@toolyard/http-server";
import type { Sealer } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { TunnelLocation } from "./presence.ts";

export const RELAY = "toolyard-relay";
const DIAL_MS = 5000;
/** How long a ticket is valid, which is also how far replicas' clocks may differ. */
const TICKET_MS = 60_000;
const PROBE_MS = 10_000;

interface Ticket {
  id: string;
  session: string;
  at: number;
}

/**
 * Carries a tunnel's stream between replicas. Each stream has its own TCP connection, for backpressure. A
 * ticket sealed with the secret key proves that the other end is a replica.
 */
export class TunnelRelay {
  readonly #sealer: Sealer;
  readonly #spent = new LRUCache<string, true>({ ...upToEntries(50_000), ttl: 2 * TICKET_MS });
  readonly #serving = new Set<Duplex>();

  constructor(sealer: Sealer) {
    this.#sealer = sealer;
  }

  get isIdle(): boolean {
    return this.#serving.size === 0;
  }

  dial({ address, session }: TunnelLocation): Promise<Duplex> {
    const ticket: Ticket = { id: randomUUID(), session, at: Date.now() };
    const authorization = `Bearer ${this.#sealer.seal(JSON.stringify(ticket), RELAY)}`;
    const headers = { authorization, connection: "upgrade", upgrade: RELAY };
    const request = (address.startsWith("https:") ? https : http)(`${address}/tunnel`, {
      headers,
      agent: false,
    });
    const timer = setTimeout(
      () => request.destroy(new Error(`no answer within ${DIAL_MS / 1000} s`)),
      DIAL_MS,
    );
    return new Promise<Duplex>((resolve, reject) => {
      request.on("upgrade", (_reply, socket) => resolve(socket.setNoDelay().setKeepAlive(true, PROBE_MS)));
      request.on("response", ({ statusCode }) => {
        const busy = new Failure("overloaded", "The node has reached its limit of requests at once.");
        reject(statusCode === 429 ? busy : new Error(`HTTP ${statusCode}`));
        request.destroy();
      });
      request.on("error", reject).end();
    }).finally(() => clearTimeout(timer));
  }

  serve({ headers }: IncomingMessage, socket: Duplex, open: (session: string) => Duplex): void {
    const stream = open(this.#redeem(bearerIn(headers.authorization)).session);
    if (socket instanceof Socket) socket.setKeepAlive(true, PROBE_MS);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${RELAY}\r\n\r\n`);
    this.#serving.add(socket);
    // A replica never half-closes its connection, so the end of its data means that it has cancelled.
    socket.on("end", () => socket.destroy());
    socket.on("close", () => {
      this.#serving.delete(socket);
      stream.destroy();
    });
    stream.on("close", () => socket.end());
    socket.pipe(stream).pipe(socket);
  }

  close(): void {
    for (const socket of this.#serving) socket.destroy();
  }

  #redeem(sealed: string): Ticket {
    const ticket: Ticket | null = JSON.parse(this.#sealer.open(sealed, RELAY) ?? "null");
    if (!ticket || Math.abs(Date.now() - ticket.at) > TICKET_MS || this.#spent.has(ticket.id)) {
      throw new Failure("unauthenticated", "The ticket is not valid.");
    }
    this.#spent.set(ticket.id, true);
    return ticket;
  }
}
