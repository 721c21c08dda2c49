import type { StdioServer } from "./server.ts";
import { usesUserDir } from "./user-dir.ts";
import { WELL_KNOWN_SERVERS } from "./well-known-servers.ts";

/** Whether its files are its state, as far as its entry shows. */
export function keepsFiles(server: StdioServer): boolean {
  const paths = [server.command, ...server.args].flatMap((part) => part.split(/[\s"'=]+/)).map(asBarePath);
  const names = WELL_KNOWN_SERVERS.flatMap(({ keepsFilesAs }) => keepsFilesAs ?? []);
  return usesUserDir(server) || names.some((name) => paths.some((path) => runs(path, name)));
}

/** Drops a version, an image tag or digest, and the extension of a Windows shim. */
function asBarePath(word: string): string {
  const path = word.replaceAll("\\", "/").replace(/^npm:/, "");
  return `/${path.replace(/(?<=[^/])[@:][^/]*$|\.(?:cmd|exe|ps1)$/, "")}`;
}

/** A name in the middle of a path counts only on the way to a script, not as a folder given as data. */
function runs(path: string, name: string): boolean {
  return path.endsWith(`/${name}`) || (path.includes(`/${name}/`) && /\.[cm]?js$/.test(path));
}
