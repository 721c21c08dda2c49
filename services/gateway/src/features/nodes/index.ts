import { Failure, onAbort } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import type { Dial } from "@toolyard/http-client";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { Hono } from "hono";
import type { AccessRechecker } from "../../core/identity/access-rechecker.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import type { ServeMcp } from "../../inbound/mcp/serve.ts";
import { advertisedUrl } from "./advertised-url.ts";
import { probeDirectNodes } from "./direct-probes.ts";
import { moveNodesFromFormat1 } from "./format-1.ts";
import { nodeKeyOf } from "./node.ts";
import { createNodeAdmin, type NodeAdminDeps } from "./node-admin.ts";
import { createNodeStore, type NodeStoreDeps } from "./node-store.ts";
import { createOwnerCheck } from "./owner-check.ts";
import { NodePresence } from "./presence.ts";
import { NodeProxy, type NodeProxyDeps, requireNode } from "./proxy.ts";
import { followReferrals } from "./referral-stage.ts";
import { TunnelRelay } from "./relay.ts";
import { nodeRoutes } from "./routes.ts";
import { createTunnels, type Tunnels } from "./tunnels.ts";
import { createUpgrades } from "./upgrades.ts";

interface NodesDeps extends NodeAdminDeps, NodeStoreDeps, NodeProxyDeps {
  settings: Settings;
  loader: ServerLoader;
  authenticator: Authenticator;
  rechecker: AccessRechecker;
  serveMcp: ServeMcp;
  /** Where other replicas reach this one. The default is its own address. */
  advertiseUrl?: string;
  stopping: AbortSignal;
  isInsideNode?: boolean;
  log: Logger;
  metrics: Metrics;
}

/** Makes the gateway a hub, which mounts dev boxes and other gateways as nodes. */
export function createNodes(deps: NodesDeps) {
  const { store, sealer, settings, users, servers, views, loader, log } = deps;
  const presence = new NodePresence(store);
  const relay = new TunnelRelay(sealer);
  const tunnels = createTunnels(servers, presence, relay, log);
  const dial: Dial = (hostname) => tunnels.dial(nodeKeyOf(hostname));
  const nodes = createNodeStore(deps);
  const admin = createNodeAdmin(deps, nodes, presence);
  const checkOwner = createOwnerCheck(deps.authenticator);
  const proxy = new NodeProxy(deps, dial, checkOwner);
  users.removalListeners.push((user, by) => admin.removeAllOf(by, user.id));
  if (!deps.isInsideNode) {
    loader.nodes = { entries: nodes.entries, channel: nodes.channel, dial };
    observeNodes(deps.metrics, servers, tunnels);
  }

  return {
    api: nodeRoutes(deps, admin, presence),
    publicRoutes: new Hono<AppEnv>()
      .get("/tunnel/:id", () => {
        throw new Failure("invalid", "A tunnel is a WebSocket. Let the proxy before the hub pass those on.");
      })
      .get(
        "/node/:id/oauth/callback",
        async (c, next) => (await proxy.forwardOAuthCallback(c, c.req.param("id"))) ?? next(),
      ),
    routes: new Hono<AppEnv>()
      .all("/node/:id/mcp", async (c) => {
        const { id } = requireNode(await views.open(c.get("principal")), c.req.param("id"));
        return deps.serveMcp(c, { onlyServer: id });
      })
      .all("/node/:id/*", (c) => proxy.serve(c, c.req.param("id"))),
    upgrades: createUpgrades({
      store,
      servers,
      loader,
      tunnels,
      relay,
      checkOwner,
      rechecker: deps.rechecker,
      log,
    }),
    stages: { followReferrals: followReferrals(checkOwner) },
    start: () => moveNodesFromFormat1(store, sealer),
    async onListen(url) {
      await tunnels.start(deps.advertiseUrl ?? advertisedUrl(settings.serve.host, url));
      onAbort(deps.stopping, () => tunnels.drain());
      onAbort(deps.stopping, probeDirectNodes(servers));
    },
    isBusy: () => !relay.isIdle,
    async stop() {
      await Promise.all([tunnels.close(), proxy.close()]);
    },
  } satisfies Feature;
}

function observeNodes(metrics: Metrics, servers: Servers, tunnels: Tunnels): void {
  metrics.observe("tunnels", "Reverse nodes that are connected to this gateway.", [], () => tunnels.count);
  metrics.observe("nodes", "Mounted nodes, by whether they last answered.", ["state"], () => {
    const nodes = servers.all().filter(({ entry }) => entry.node);
    const online = nodes.filter(({ state }) => state === "ready").length;
    return [
      [{ state: "online" }, online],
      [{ state: "offline" }, nodes.length - online],
    ];
  });
}
