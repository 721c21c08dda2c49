import type { ServerConfig } from "@toolyard/config";
import type { ServerKind } from "../server-kind/server-kind.ts";
import { directNode, reverseNode } from "./node/kind.ts";
import { openapi } from "./openapi/kind.ts";
import { sse } from "./sse/kind.ts";
import { stdio } from "./stdio/kind.ts";
import { streamableHttp } from "./streamable-http/kind.ts";

const KINDS = {
  stdio,
  http: streamableHttp,
  sse,
  openapi,
  direct: directNode,
  reverse: reverseNode,
};

/** The kinds to try, in order. Only a URL whose entry states no type has a second. */
export function kindsOf(server: ServerConfig): [ServerKind, ...ServerKind[]] {
  return server.transport === "http" && server.detect && !server.node
    ? [streamableHttp, sse]
    : [kindOf(server)];
}

/** The one place that asks which kind a server is. */
export function kindOf(server: ServerConfig): ServerKind {
  if (server.transport === "local") throw new Error(`"${server.name}" is run by the gateway itself.`);
  return KINDS[server.node ?? server.transport];
}
