import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { findProgram } from "../find-program.ts";
import { type Launch, SandboxError, withSandboxErrors } from "../launch.ts";
import { accessAt, isLess, leastAccessIn } from "../policy/access.ts";
import { tryMakeFolder } from "../policy/make-folder.ts";
import type { Access, Mechanism, PathRule } from "../policy/plan.ts";
import { realPathOf, statsOf } from "../policy/real-path.ts";
import { confine, requireBackend, type SandboxSupport, sandboxSupport } from "../sandbox.ts";
import { tempFolderOf } from "../temp-folders.ts";
import { FileMasks } from "./file-masks.ts";
import { KnownPrograms } from "./known-programs.ts";
import { narrowingOf, type SandboxedServer, type ServerSandboxOptions } from "./options.ts";
import { homesFolder, prepareServerHome } from "./server-home.ts";
import { filesToMask, SHARED_TEMP, serverPaths } from "./server-paths.ts";

/** Embedded servers share these with the user's own npx and uvx. Under Landlock they could not make them. */
const SHARED_CACHES = [".npm", ".cache"];

/** Keeps stdio servers from Toolyard's files, from other people's folders and from other processes. */
export class ServerSandbox {
  readonly #options: ServerSandboxOptions;
  readonly #home: string;
  readonly #programs = new KnownPrograms();
  readonly #masks = new FileMasks();

  constructor(options: ServerSandboxOptions) {
    this.#options = { ...options, dataDir: resolve(options.dataDir), workspace: resolve(options.workspace) };
    this.#home = resolve(options.env.HOME || homedir());
  }

  get support(): SandboxSupport {
    return sandboxSupport();
  }

  /** The launch to spawn instead of this one. Throws a `SandboxError` if the server could not start. */
  confine(launch: Launch, server: SandboxedServer): Launch {
    return withSandboxErrors(() => this.#confine(launch, server));
  }

  #confine(launch: Launch, server: SandboxedServer): Launch {
    const backend = requireBackend();
    const { mechanism } = backend;
    const home = this.#home;
    const homes = homesFolder(this.#options, home);
    const program = findProgram(launch);
    const { paths, userFiles } = serverPaths(this.#options, server, {
      program,
      searchPath: launch.env.PATH,
      home,
      homes,
      mechanism,
    });
    if (this.#options.isWorker) {
      this.#programs.record(server.name, launch, program);
      const shared = [this.#options.workspace, home, ...SHARED_TEMP].map((path) => realPathOf(path).path);
      paths.limit(this.#programs.ofOthers(server.name, shared), "read");
    }
    const rules = paths.list();
    if (accessAt(rules, realPathOf(program).path) === "none") {
      throw new SandboxError(
        `the sandbox hides ${program}. Move it out of Toolyard's own folders, or set "sandbox": false`,
      );
    }

    const env = { ...launch.env };
    if (this.#needsOwnHome(launch, server, rules, mechanism)) {
      if (!this.#options.isWorker && !narrowingOf(server)) this.#makeSharedCaches();
      env.HOME = prepareServerHome(homes, server.name, home, rules);
      paths.allow([env.HOME], "write");
    }
    // In its own namespaces, a server always has a /tmp that it can write.
    if (mechanism.kind === "namespaces" && env.TMPDIR && !canAddTo(env.TMPDIR, rules, mechanism))
      delete env.TMPDIR;
    if (mechanism.kind === "landlock" && !canAddTo(env.TMPDIR ?? "/tmp", rules, mechanism)) {
      env.TMPDIR = tempFolderOf(server.userDir ?? server.name);
      paths.allowReal(env.TMPDIR, "write");
    }
    const confined = confine(backend, { ...launch, env }, program, {
      paths: paths.list(),
      network: server.rules?.network ?? true,
      unlisted: this.#unlisted(),
    });
    if (mechanism.kind === "landlock") return confined;
    return this.#masks.maintain(confined, {
      hidden: [...filesToMask(this.#options, server), ...mountedAlone(userFiles, rules, "none")],
      readOnly: mountedAlone(userFiles, rules, "read"),
    });
  }

  #needsOwnHome(
    { args, env }: Launch,
    server: SandboxedServer,
    rules: PathRule[],
    mechanism: Mechanism,
  ): boolean {
    const isSetByEntry = env.HOME !== undefined && resolve(env.HOME) !== this.#home;
    if (isSetByEntry) return false;
    if (this.#options.isWorker) return true;
    if (canAddTo(this.#home, rules, mechanism)) return false;
    // A server that is given "~" must find the real one there.
    const needsRealHome = !narrowingOf(server) && args.some((arg) => /^~\/?$/.test(arg));
    if (needsRealHome) this.#makeSharedCaches();
    return !needsRealHome;
  }

  #makeSharedCaches(): void {
    for (const name of SHARED_CACHES) tryMakeFolder(join(this.#home, name));
  }

  /** With one user, letting servers list the home folder matters more than hiding that user's file names. */
  #unlisted(): string[] {
    const { path } = realPathOf(join(this.#options.dataDir, "users"));
    return this.#options.isWorker || (statsOf(path) && readdirSync(path).length > 1) ? [path] : [];
  }
}

/** The real paths of the files that have this access through a mount of their own, and not through their folder's. */
function mountedAlone(files: string[], rules: PathRule[], access: Access): string[] {
  return files
    .map((file) => realPathOf(file).path)
    .filter((path) => accessAt(rules, path) === access && isLess(access, accessAt(rules, dirname(path))));
}

/** Landlock only allows, so a folder takes new files only if all below it is writable. */
function canAddTo(folder: string, rules: PathRule[], { kind }: Mechanism): boolean {
  const { path } = realPathOf(resolve(folder));
  return (kind === "landlock" ? leastAccessIn(rules, path) : accessAt(rules, path)) === "write";
}
