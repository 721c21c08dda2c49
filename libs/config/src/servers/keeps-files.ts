import type { StdioServer } from "../schema/server-config.ts";
import { usesUserDir } from "./personal-references.ts";
import { WELL_KNOWN_SERVERS } from "./well-known-servers.ts";

/** Whether the server keeps its state in files, as far as its entry shows. */
export function keepsFiles(server: StdioServer): boolean {
  const paths = [server.command, ...server.args].flatMap((part) => part.split(/[\s"'=]+/)).map(asBarePath);
  const names = WELL_KNOWN_SERVERS.flatMap(({ statefulNames }) => statefulNames ?? []);
  return usesUserDir(server) || names.some((name) => paths.some((path) => runsProgram(path, name)));
}

/** Drops a version, an image tag or digest, and the extension of a Windows shim. */
function asBarePath(word: string): string {
  const path = word.replaceAll("\\", "/").replace(/^npm:/, "");
  return `/${path.replace(/(?<=[^/])[@:][^/]*$|\.(?:cmd|exe|ps1)$/, "")}`;
}

/** A name in the middle of a path counts only if the path is of a script, not of a folder given as data. */
function runsProgram(path: string, name: string): boolean {
  return path.endsWith(`/${name}`) || (path.includes(`/${name}/`) && /\.[cm]?js$/.test(path));
}
