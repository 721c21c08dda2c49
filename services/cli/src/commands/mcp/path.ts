import { type FileFlags, pathsOf } from "../../options/paths.ts";
import { print, printJson } from "../../output/print.ts";

export function path(flags: FileFlags & { json?: boolean }): void {
  const paths = pathsOf(flags);
  if (flags.json) printJson(paths);
  else print(paths.servers);
}
