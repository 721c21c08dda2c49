import { basename, dirname, resolve } from "node:path";
import type { Launch } from "../launch.ts";
import { pathsOfProgram, searchPathFolders } from "../policy/program-paths.ts";
import { isWithin, realPathOf, statsOf } from "../policy/real-path.ts";

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|php|pl|sh|jar|dll)$/;
/** A script in one of these loads code from the project above it. */
const SOURCE_FOLDERS = ["bin", "build", "dist", "lib", "src"];

/** The programs and scripts of a worker's servers, as learned from their launches. */
export class KnownPrograms {
  readonly #servers = new Map<string, { files: string[]; folders: string[] }>();

  record(server: string, { args, cwd, env }: Launch, program: string): void {
    const scripts = args.filter((arg) => SCRIPT.test(arg)).map((arg) => resolve(cwd, arg));
    const files = [program, ...scripts.filter(statsOf).slice(0, 1)];
    const projects = files.slice(1).map((script) => projectOf(realPathOf(script).path));
    this.#servers.set(server, {
      files,
      folders: [...projects, ...pathsOfProgram(program), ...searchPathFolders(env.PATH)],
    });
  }

  /**
   * The other servers' code, which this server must not change. A folder that holds one of the `shared` paths,
   * or is also this server's project, stays writable. Only the script in it is protected.
   */
  ofOthers(server: string, shared: string[]): string[] {
    const own = this.#servers.get(server)?.folders ?? [];
    const isShared = (folder: string): boolean =>
      own.includes(folder) || shared.some((path) => isWithin(path, folder));
    const others = [...this.#servers].filter(([name]) => name !== server);
    const paths = others.flatMap(([, { files, folders }]) => [
      ...files,
      ...folders.filter((one) => !isShared(one)),
    ]);
    return [...new Set(paths)];
  }
}

function projectOf(script: string): string {
  const folder = dirname(script);
  return SOURCE_FOLDERS.includes(basename(folder)) ? dirname(folder) : folder;
}
