import { parseServer } from "./parse-server.ts";
import type { ServersFile } from "./parse-servers.ts";

/** What is served when there is no `mcp.json`. */
export function defaultServers(filesystemServerScript: string): ServersFile {
  const name = "filesystem";
  const definition = {
    description: "Read and write files in Toolyard's workspace folder",
    command: process.execPath,
    args: [filesystemServerScript, "${TOOLYARD_WORKSPACE}"],
  };
  const { config } = parseServer(name, definition);
  return { entries: [{ name, definition, config }], problems: [] };
}
