import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { Failure, messageOf } from "@toolyard/base";
import type { Logger } from "@toolyard/telemetry";
import type { Tunnel } from "@toolyard/tunnel";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { lastSeenMessage } from "./node.ts";
import { type NodePresence, RENEW_MS, type TunnelLocation } from "./presence.ts";
import type { TunnelRelay } from "./relay.ts";

interface OpenTunnel {
  node: Node;
  tunnel: Tunnel;
  location: TunnelLocation;
  /** False until the store has its location, and again once either end is draining. */
  isCurrent: boolean;
}

/** Holds the tunnels that end at this replica, and reaches those that end at another. */
export class Tunnels {
  readonly #servers: Servers;
  readonly #presence: NodePresence;
  readonly #relay: TunnelRelay;
  readonly #log: Logger;
  readonly #bySession = new Map<string, OpenTunnel>();
  readonly #byKey = new Map<string, OpenTunnel>();
  #address: string | undefined;
  #renewal: NodeJS.Timeout | undefined;

  constructor(servers: Servers, presence: NodePresence, relay: TunnelRelay, log: Logger) {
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
    await this.#presence.listen((key, session) => this.#onPresenceChange(key, session));
    this.#servers.watch(() => this.#cutOffRemoved());
    this.#renewal = setInterval(() => {
      for (const open of this.#byKey.values()) void this.#renew(open);
    }, RENEW_MS).unref();
    this.#address = address;
  }

  /** It never rejects. */
  async accept(node: Node, tunnel: Tunnel, instance: string): Promise<void> {
    const address = this.#address;
    if (address === undefined) return tunnel.close("the hub is starting or stopping");
    const open = { node, tunnel, location: { address, session: randomUUID(), instance }, isCurrent: false };
    const earlier = this.#byKey.get(node.key);
    this.#bySession.set(open.location.session, open);
    this.#byKey.set(node.key, open);
    if (earlier) this.#closeReplaced(earlier, open.location);
    // A draining tunnel stays open for its last calls, until the node has connected twice more.
    const theirs = [...this.#bySession.values()].filter(
      (other) => other.node.key === node.key && other.tunnel.isOpen,
    );
    for (const old of theirs.slice(0, -2)) old.tunnel.close("the node has connected twice since");
    try {
      await this.#presence.register(node.key, open.location);
      open.isCurrent = true;
      this.#log.info({ server: node.id }, "is connected");
    } catch {
      tunnel.close("the hub cannot use its store");
    }
    void tunnel.leaving.then(() => this.#unregister(open));
    void tunnel.ended.then(({ reason }) => {
      this.#log.info({ server: node.id }, `is disconnected: ${reason}`);
      this.#bySession.delete(open.location.session);
      return this.#unregister(open);
    });
    this.#cutOffRemoved();
    await this.#servers.nodeByKey(node.key)?.tracker?.reconnect();
    tunnel.announce("ready");
  }

  /** Opens a stream to the node, whichever replica it is connected to. */
  async dial(key: string): Promise<Duplex> {
    const here = this.#byKey.get(key)?.tunnel;
    if (here?.isOpen) return here.open();
    const location = await this.#presence.locationOf(key);
    let why = "is offline";
    try {
      if (location) return await this.#relay.dial(location);
    } catch (error) {
      if (error instanceof Failure) throw error;
      why = "is offline, or its gateway cannot be reached";
      this.#log.warn(
        { address: location?.address },
        `another gateway cannot be reached: ${messageOf(error)}`,
      );
    }
    const name = this.#servers.nodeByKey(key)?.name;
    throw new Failure(
      "unavailable",
      `Node "${name}" ${why}. ${lastSeenMessage(await this.#presence.seenAt(key))}`,
    );
  }

  /** Opens a stream on behalf of another replica. */
  open(session: string): Duplex {
    const open = this.#bySession.get(session);
    if (open) return open.tunnel.open();
    throw new Failure("not_found", "That tunnel has closed.");
  }

  /** Tells the nodes to reconnect to another replica. Their tunnels here work until `close`. */
  drain(): void {
    this.#address = undefined;
    clearInterval(this.#renewal);
    for (const open of this.#byKey.values()) {
      open.isCurrent = false;
      open.tunnel.announce("leaving");
    }
  }

  async close(): Promise<void> {
    this.#relay.close();
    const all = [...this.#bySession.values()];
    for (const { tunnel } of all) tunnel.close("the hub stopped");
    await Promise.all(all.map((open) => this.#unregister(open)));
  }

  #onPresenceChange(key: string, session: string | undefined): void {
    const open = this.#byKey.get(key);
    const tracker = this.#servers.nodeByKey(key)?.tracker;
    if (session === undefined) tracker?.refreshSoon();
    else if (!this.#bySession.has(session)) void tracker?.reconnect();
    if (open && open.location.session !== session) void this.#renew(open);
  }

  async #renew(open: OpenTunnel): Promise<void> {
    if (!open.isCurrent) return;
    // The store reports its own outages, and the next renewal tries again.
    const later = await this.#presence
      .renew(open.node.key, open.location, open.tunnel.lastActivityAt)
      .catch(() => {});
    if (later && open.isCurrent) this.#closeReplaced(open, later);
  }

  #closeReplaced({ tunnel, location }: OpenTunnel, later: TunnelLocation): void {
    // Another process is closed for good, or two with one token would replace each other for ever.
    if (location.instance === later.instance) tunnel.close("the node has connected again");
    else tunnel.close("Another process has connected as this node.", true);
  }

  async #unregister(open: OpenTunnel): Promise<void> {
    const { node, location, tunnel } = open;
    open.isCurrent = false;
    if (this.#byKey.get(node.key) === open) this.#byKey.delete(node.key);
    // If the location cannot be deleted now, it expires.
    await this.#presence.unregister(node.key, location, tunnel.lastActivityAt).catch(() => {});
  }

  #cutOffRemoved(): void {
    for (const { node, tunnel } of this.#bySession.values()) {
      const isKept = this.#servers.nodeByKey(node.key)?.entry.node?.digest === node.digest;
      if (!isKept) tunnel.close("This node was removed from the hub.", true);
    }
  }
}
