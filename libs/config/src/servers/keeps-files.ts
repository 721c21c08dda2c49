import type { StdioServer } from "../schema/server-config.ts";
import { usesUserDir } from "./personal-references.ts";
import { WELL_KNOWN_SERVERS, type WellKnownServer } from "./well-known-servers.ts";

type CommandLine = Pick<StdioServer, "command" | "args">;

/** Whether the server keeps its state in files, as far as its entry shows. */
export function keepsFiles(server: StdioServer): boolean {
  return usesUserDir(server) || wellKnownOf(server) !== undefined;
}

/** Whether it is a server that is known to lose changes which are made at the same moment. */
export function needsCallsInTurn(commandLine: CommandLine): boolean {
  return wellKnownOf(commandLine)?.rewritesFile === true;
}

function wellKnownOf({ command, args }: CommandLine): WellKnownServer | undefined {
  const paths = [command, ...args].flatMap((part) => part.split(/[\s"'=]+/)).map(asBarePath);
  return WELL_KNOWN_SERVERS.find(({ statefulNames = [] }) =>
    statefulNames.some((name) => paths.some((path) => runsProgram(path, name))),
  );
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
