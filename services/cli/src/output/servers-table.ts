import type { ServerStatus } from "@toolyard/gateway";
import { pluralise, table } from "./print.ts";

type Row = Pick<ServerStatus, "name" | "state" | "tools" | "transport" | "node" | "error">;

export function serversTable(servers: Row[], indent = ""): string {
  const rows = servers.map(({ name, state, tools, transport, node, error }) => [
    name,
    node ? "node" : (transport ?? "-"),
    state,
    error?.replace(/\s*\n\s*/g, " ") ?? (tools === undefined ? "" : pluralise(tools, "tool")),
  ]);
  return table(rows, indent);
}
