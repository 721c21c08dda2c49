import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { Failure, messageOf } from "@toolyard/base";
import type { Logger } from "@toolyard/telemetry";
import type { Tunnel } from "@toolyard/tunnel";
import type { Servers } from "../servers/servers.ts";
import { lastSeen, type Node } from "./node.ts";
import { type Place, type Presence, RENEW_MS } from "./presence.ts";
import type { Relay } from "./relay.ts";

interface Held {
  node: Node;
  tunnel: Tunnel;
  place: Place;
  /** Off until the store knows of it, and once either end is leaving. */
  isCurrent: boolean;
}

/** The tunnels that end at this replica, and the way to those that end at another. */
export class Tunnels {
  readonly #servers: Servers;
  readonly #presence: Presence;
  readonly #relay: Relay;
  readonly #log: Logger;
  readonly #bySession = new Map<string, Held>();
  readonly #byKey = new Map<string, Held>();
  #address: string | undefined;
  #renewal: NodeJS.Timeout | undefined;

  constructor(servers: Servers, presence: Presence, relay: Relay, log: Logger) {
    this.#servers = servers;
    this.#presence = presence;
    this.#relay = relay;
    this.#log = log;
  }

  get count(): number {
    return this.#byKey.size;
  }

  /** `address` is where other replicas reach this one. */
  async start(address: string): Promise<void> {
    await this.#presence.listen((key, session) => this.#hear(key, session));
    this.#servers.watch(() => this.#cutOffRemoved());
    this.#renewal = setInterval(() => {
      for (const held of this.#byKey.values()) void this.#renew(held);
    }, RENEW_MS).unref();
    this.#address = address;
  }

  /** It never rejects. */
  async take(node: Node, tunnel: Tunnel, instance: string): Promise<void> {
    const address = this.#address;
    if (address === undefined) return tunnel.close("the hub is starting or stopping");
    const held = { node, tunnel, place: { address, session: randomUUID(), instance }, isCurrent: false };
    const earlier = this.#byKey.get(node.key);
    this.#bySession.set(held.place.session, held);
    this.#byKey.set(node.key, held);
    if (earlier) this.#giveWay(earlier, held.place);
    // One that is leaving stays open for its last calls, but only while the next is the latest.
    const theirs = [...this.#bySession.values()].filter(
      (other) => other.node.key === node.key && other.tunnel.isOpen,
    );
    for (const old of theirs.slice(0, -2)) old.tunnel.close("the node has connected twice since");
    try {
      await this.#presence.arrive(node.key, held.place);
      held.isCurrent = true;
      this.#log.info({ server: node.id }, "is connected");
    } catch {
      tunnel.close("the hub cannot use its store");
    }
    void tunnel.leaving.then(() => this.#letGo(held));
    void tunnel.ended.then(({ reason }) => {
      this.#log.info({ server: node.id }, `is disconnected: ${reason}`);
      this.#bySession.delete(held.place.session);
      return this.#letGo(held);
    });
    this.#cutOffRemoved();
    await this.#servers.nodeWith(node.key)?.tracker?.reconnect();
    tunnel.announce("ready");
  }

  /** A stream to the node, wherever it is connected. */
  async dial(key: string): Promise<Duplex> {
    const here = this.#byKey.get(key)?.tunnel;
    if (here?.isOpen) return here.open();
    const place = await this.#presence.placeOf(key);
    let why = "is offline";
    try {
      if (place) return await this.#relay.dial(place);
    } catch (error) {
      if (error instanceof Failure) throw error;
      why = "is offline, or its gateway cannot be reached";
      this.#log.warn({ address: place?.address }, `another gateway cannot be reached: ${messageOf(error)}`);
    }
    const name = this.#servers.nodeWith(key)?.name;
    throw new Failure("unavailable", `Node "${name}" ${why}. ${lastSeen(await this.#presence.seenAt(key))}`);
  }

  /** A stream for another replica. */
  open(session: string): Duplex {
    const held = this.#bySession.get(session);
    if (held) return held.tunnel.open();
    throw new Failure("not_found", "That tunnel has closed.");
  }

  /** Sends the nodes to another replica. Their tunnels here go on until `close`. */
  leave(): void {
    this.#address = undefined;
    clearInterval(this.#renewal);
    for (const held of this.#byKey.values()) {
      held.isCurrent = false;
      held.tunnel.announce("leaving");
    }
  }

  async close(): Promise<void> {
    this.#relay.close();
    const all = [...this.#bySession.values()];
    for (const { tunnel } of all) tunnel.close("the hub stopped");
    await Promise.all(all.map((held) => this.#letGo(held)));
  }

  #hear(key: string, session: string | undefined): void {
    const held = this.#byKey.get(key);
    const tracker = this.#servers.nodeWith(key)?.tracker;
    if (session === undefined) tracker?.refreshSoon();
    else if (!this.#bySession.has(session)) void tracker?.reconnect();
    if (held && held.place.session !== session) void this.#renew(held);
  }

  async #renew(held: Held): Promise<void> {
    if (!held.isCurrent) return;
    // The store reports its own outages, and the next renewal tries again.
    const later = await this.#presence.renew(held.node.key, held.place, held.tunnel.heardAt).catch(() => {});
    if (later && held.isCurrent) this.#giveWay(held, later);
  }

  #giveWay({ tunnel, place }: Held, later: Place): void {
    // Two processes with one token would otherwise take turns for ever.
    if (place.instance === later.instance) tunnel.close("the node has connected again");
    else tunnel.close("Another process has connected as this node.", true);
  }

  async #letGo(held: Held): Promise<void> {
    const { node, place, tunnel } = held;
    held.isCurrent = false;
    if (this.#byKey.get(node.key) === held) this.#byKey.delete(node.key);
    // A place that cannot be given up now runs out.
    await this.#presence.depart(node.key, place, tunnel.heardAt).catch(() => {});
  }

  #cutOffRemoved(): void {
    for (const { node, tunnel } of this.#bySession.values()) {
      const isKept = this.#servers.nodeWith(node.key)?.entry.node?.digest === node.digest;
      if (!isKept) tunnel.close("This node was removed from the hub.", true);
    }
  }
}
