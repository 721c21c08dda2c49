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

export type Tunnels = ReturnType<typeof createTunnels>;

/** Holds the tunnels that end at this replica, and reaches those that end at another. */
export function createTunnels(servers: Servers, presence: NodePresence, relay: TunnelRelay, log: Logger) {
  const bySession = new Map<string, OpenTunnel>();
  const byKey = new Map<string, OpenTunnel>();
  let ownAddress: string | undefined;
  let renewal: NodeJS.Timeout | undefined;

  /** `address` is where other replicas reach this one. */
  async function start(address: string): Promise<void> {
    await presence.listen((key, session) => onPresenceChange(key, session));
    servers.watch(() => cutOffRemoved());
    renewal = setInterval(() => {
      for (const open of byKey.values()) void renew(open);
    }, RENEW_MS).unref();
    ownAddress = address;
  }

  /** It never rejects. */
  async function accept(node: Node, tunnel: Tunnel, instance: string): Promise<void> {
    const address = ownAddress;
    if (address === undefined) return tunnel.close("the hub is starting or stopping");
    const open = { node, tunnel, location: { address, session: randomUUID(), instance }, isCurrent: false };
    const earlier = byKey.get(node.key);
    bySession.set(open.location.session, open);
    byKey.set(node.key, open);
    if (earlier) closeReplaced(earlier, open.location);
    // A draining tunnel stays open for its last calls, until the node has connected twice more.
    const theirs = [...bySession.values()].filter(
      (other) => other.node.key === node.key && other.tunnel.isOpen,
    );
    for (const old of theirs.slice(0, -2)) old.tunnel.close("the node has connected twice since");
    try {
      await presence.register(node.key, open.location);
      open.isCurrent = true;
      log.info({ server: node.id }, "is connected");
    } catch {
      tunnel.close("the hub cannot use its store");
    }
    void tunnel.leaving.then(() => unregister(open));
    void tunnel.ended.then(({ reason }) => {
      log.info({ server: node.id }, `is disconnected: ${reason}`);
      bySession.delete(open.location.session);
      return unregister(open);
    });
    cutOffRemoved();
    await servers.nodeByKey(node.key)?.tracker?.reconnect();
    tunnel.announce("ready");
  }

  /** Opens a stream to the node, whichever replica it is connected to. */
  async function dial(key: string): Promise<Duplex> {
    const here = byKey.get(key)?.tunnel;
    if (here?.isOpen) return here.open();
    const location = await presence.locationOf(key);
    let why = "is offline";
    try {
      if (location) return await relay.dial(location);
    } catch (error) {
      if (error instanceof Failure) throw error;
      why = "is offline, or its gateway cannot be reached";
      log.warn({ address: location?.address }, `another gateway cannot be reached: ${messageOf(error)}`);
    }
    const name = servers.nodeByKey(key)?.name;
    throw new Failure("unavailable", `Node "${name}" ${why}. ${lastSeenMessage(await presence.seenAt(key))}`);
  }

  /** Opens a stream on behalf of another replica. */
  function openStream(session: string): Duplex {
    const open = bySession.get(session);
    if (open) return open.tunnel.open();
    throw new Failure("not_found", "That tunnel has closed.");
  }

  /** Tells the nodes to reconnect to another replica. Their tunnels here work until `close`. */
  function drain(): void {
    ownAddress = undefined;
    clearInterval(renewal);
    for (const open of byKey.values()) {
      open.isCurrent = false;
      open.tunnel.announce("leaving");
    }
  }

  async function close(): Promise<void> {
    relay.close();
    const all = [...bySession.values()];
    for (const { tunnel } of all) tunnel.close("the hub stopped");
    await Promise.all(all.map((open) => unregister(open)));
  }

  function onPresenceChange(key: string, session: string | undefined): void {
    const open = byKey.get(key);
    const tracker = servers.nodeByKey(key)?.tracker;
    if (session === undefined) tracker?.refreshSoon();
    else if (!bySession.has(session)) void tracker?.reconnect();
    if (open && open.location.session !== session) void renew(open);
  }

  async function renew(open: OpenTunnel): Promise<void> {
    if (!open.isCurrent) return;
    // The store reports its own outages, and the next renewal tries again.
    const later = await presence
      .renew(open.node.key, open.location, open.tunnel.lastActivityAt)
      .catch(() => {});
    if (later && open.isCurrent) closeReplaced(open, later);
  }

  function closeReplaced({ tunnel, location }: OpenTunnel, later: TunnelLocation): void {
    // Another process is closed for good, or two with one token would replace each other for ever.
    if (location.instance === later.instance) tunnel.close("the node has connected again");
    else tunnel.close("Another process has connected as this node.", true);
  }

  async function unregister(open: OpenTunnel): Promise<void> {
    const { node, location, tunnel } = open;
    open.isCurrent = false;
    if (byKey.get(node.key) === open) byKey.delete(node.key);
    // If the location cannot be deleted now, it expires.
    await presence.unregister(node.key, location, tunnel.lastActivityAt).catch(() => {});
  }

  function cutOffRemoved(): void {
    for (const { node, tunnel } of bySession.values()) {
      const current = servers.nodeByKey(node.key)?.entry.node;
      if (!current) tunnel.close("This node was removed from the hub.", true);
      else if (current.digest !== node.digest) tunnel.close("This node was given a new token.", true);
    }
  }

  return {
    get count(): number {
      return byKey.size;
    },
    start,
    accept,
    dial,
    openStream,
    drain,
    close,
  };
}
