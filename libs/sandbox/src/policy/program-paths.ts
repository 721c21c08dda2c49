import { basename, dirname, isAbsolute, join } from "node:path";
import { realPathOf, statsOf } from "./real-path.ts";

/** What the programs in `<prefix>/bin` load, in a Node, Python or conda installation. */
const LIBRARY_ENTRIES = ["lib", "lib64", "libexec", "ssl", "pyvenv.cfg"];

/** The folders of a PATH, with the libraries of the programs in them. */
export function searchPathFolders(searchPath = ""): string[] {
  return [...new Set(searchPath.split(":").filter(isAbsolute).flatMap(withLibraries))].filter(statsOf);
}

/** One program, with its libraries if it is part of an installation. */
export function pathsOfProgram(program: string): string[] {
  const folders = [program, realPathOf(program).path].map((path) => dirname(path));
  const installed = folders.filter((folder) => ["bin", ".bin"].includes(basename(folder)));
  return [program, ...installed.flatMap(withLibraries)].filter(statsOf);
}

function withLibraries(folder: string): string[] {
  const parent = dirname(folder);
  if (basename(parent) === "node_modules") return [parent];
  return basename(folder) === "bin"
    ? [folder, ...LIBRARY_ENTRIES.map((name) => join(parent, name))]
    : [folder];
}
