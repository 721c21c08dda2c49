import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { type Launch, SandboxError } from "./launch.ts";

/** Absolute paths. */
export interface SandboxRules {
  read: string[];
  write: string[];
  network: boolean;
}

export interface ServerSandboxOptions {
  ownFolders: string[];
  ownFiles: string[];
  dataDir: string;
  workspace: string;
  isWorker: boolean;
  env: Record<string, string | undefined>;
}

export type SandboxSupport =
  | { isAvailable: false; reason: string }
  | { isAvailable: true; hidesCommandLines: boolean; warnings: string[] };

const BASE = ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL"];

/** Hides Toolyard's files and other processes from a server, with bubblewrap. */
export class ServerSandbox {
  readonly #options: ServerSandboxOptions;
  #support: SandboxSupport | undefined;

  constructor(options: ServerSandboxOptions) {
    this.#options = options;
  }

  get support(): SandboxSupport {
    this.#support ??=
      spawnSync("bwrap", [...BASE, "true"]).status === 0
        ? { isAvailable: true, hidesCommandLines: true, warnings: [] }
        : { isAvailable: false, reason: "bubblewrap cannot run here" };
    return this.#support;
  }

  confine(
    launch: Launch,
    server: { name: string; rules?: SandboxRules; userDir?: string; hiddenFiles: string[] },
  ): Launch {
    if (!this.support.isAvailable) throw new SandboxError(this.support.reason);
    if (server.rules) throw new SandboxError("this build cannot narrow a server to folders");
    const { ownFolders, ownFiles, workspace } = this.#options;
    const open = [workspace, ...(server.userDir ? [server.userDir] : [])];
    const args = [
      ...BASE,
      ...ownFolders.filter(existsSync).flatMap((path) => ["--tmpfs", path]),
      ...open.flatMap((path) => ["--bind-try", path, path]),
      ...[...ownFiles, ...server.hiddenFiles]
        .filter(existsSync)
        .flatMap((path) => ["--ro-bind", "/dev/null", path]),
    ];
    return { ...launch, command: "bwrap", args: [...args, "--", launch.command, ...launch.args] };
  }
}
