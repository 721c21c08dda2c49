import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { Failure, stringOf } from "@toolyard/base";
import { bearerIn, type UpgradeHandler } from "@toolyard/http-server";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { INSTANCE_HEADER } from "@toolyard/tunnel";
import type { AccessRechecker } from "../../core/identity/access-rechecker.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import { digestOf } from "./node.ts";
import type { OwnerCheck } from "./owner-check.ts";
import { RELAY, type TunnelRelay } from "./relay.ts";
import type { Tunnels } from "./tunnels.ts";

const MAX_OPENED = 30;
const TUNNEL_PATH = /^\/tunnel\/([\w-]+)$/;

interface UpgradeDeps {
  store: Store;
  servers: Servers;
  loader: ServerLoader;
  tunnels: Tunnels;
  relay: TunnelRelay;
  checkOwner: OwnerCheck;
  rechecker: AccessRechecker;
  log: Logger;
}

/** Accepts nodes' tunnels and other replicas' relays. Both need a bearer token, which no browser page can send. */
export function createUpgrades(deps: UpgradeDeps): UpgradeHandler {
  const { store, servers, loader, tunnels, relay, checkOwner, rechecker, log } = deps;

  async function authenticate({ url = "", headers }: IncomingMessage): Promise<Node> {
    const [, id = ""] = TUNNEL_PATH.exec(url) ?? [];
    const shown = Buffer.from(digestOf(bearerIn(headers.authorization)));
    const holder = (): Node | undefined => {
      const { node } = servers.find(id)?.entry ?? {};
      return node?.digest && timingSafeEqual(Buffer.from(node.digest), shown) ? node : undefined;
    };
    // A refused node stops dialling, so first make sure that this replica knows of every node.
    if (!holder()) await loader.catchUp();
    const node = holder();
    if (node) return node;
    throw new Failure("unauthenticated", `The hub has no reverse node "${id}" with this token.`);
  }

  async function serve(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    if (request.headers.upgrade === RELAY)
      return relay.serve(request, socket, (session) => tunnels.openStream(session));
    const { acceptTunnel } = await import("@toolyard/tunnel/accept");
    const node = await authenticate(request);
    await checkOwner(node);
    // Each new tunnel makes every replica read the node's lists again.
    if ((await store.increment(`tunnels-opened:${node.key}`, 60_000)) > MAX_OPENED) {
      throw new Failure("overloaded", `The limit of ${MAX_OPENED} tunnels a minute for a node is reached.`);
    }
    const instance = digestOf(stringOf(request.headers[INSTANCE_HEADER]));
    acceptTunnel(request, socket, head, (tunnel) => {
      const recheck = (): Promise<void> =>
        checkOwner(node).catch((error) => {
          if (error instanceof Failure) tunnel.close("its owner has no access");
        });
      void tunnel.ended.then(rechecker.add({ recheck }));
      void tunnels.accept(node, tunnel, instance);
    });
  }

  function refuse(socket: Duplex, error: unknown): void {
    const problem = toProblem(error, log);
    const body = JSON.stringify(problem);
    const head = [
      `HTTP/1.1 ${problem.status} ${problem.title}`,
      "connection: close",
      "content-type: application/problem+json",
      `content-length: ${Buffer.byteLength(body)}`,
    ];
    socket.end(`${head.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
  }

  return {
    wants: ({ url = "", headers }) => headers.upgrade === RELAY || TUNNEL_PATH.test(url),
    serve(request, socket, head) {
      socket.on("error", () => {});
      serve(request, socket, head).catch((error) => refuse(socket, error));
    },
  };
}
