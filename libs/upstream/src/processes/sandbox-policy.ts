import { ConfigError, certificatePaths, type StdioServer, type StdioTarget } from "@toolyard/config";
import { SandboxError, ServerSandbox, type ServerSandboxOptions } from "@toolyard/sandbox";
import type { LaunchSpec } from "./supervisor.ts";

export type OwnPaths = Pick<ServerSandboxOptions, "ownFolders" | "ownFiles">;
export type SandboxStatus = "on" | "off" | "unavailable";

const HOW_TO_DISABLE = 'set "sandbox": false in its entry';

/** Decides whether a stdio server may start in this process, and in which sandbox. */
export class SandboxPolicy {
  /** Whether this process runs servers for more than one person. A worker always does. */
  hasOtherUsers: boolean;
  readonly #sandbox: ServerSandbox;
  /** The `envFile` of each server that has been seen. No other server may read it. */
  readonly #envFiles = new Set<string>();

  constructor(options: ServerSandboxOptions) {
    this.#sandbox = new ServerSandbox({ ...options, certificates: certificatePaths(options.env) });
    this.hasOtherUsers = options.isWorker;
  }

  statusOf({ sandbox }: StdioServer): SandboxStatus {
    if (sandbox === false) return "off";
    return this.#sandbox.support.isAvailable ? "on" : "unavailable";
  }

  warningsAbout({ sandbox }: StdioServer): string[] {
    if (sandbox === false) return [];
    const { support } = this.#sandbox;
    if (support.isAvailable) return support.warnings;
    return [`runs with no sandbox, so it can read Toolyard's files and secrets. ${support.reason}`];
  }

  /** Throws the reason if the server must not start here. */
  checkCanStart({ sandbox, envFile, hasCredentialInArgs }: StdioTarget): void {
    if (envFile) this.#envFiles.add(envFile);
    // Someone who restricted a server relies on that, even with nobody else on the gateway.
    const restricts = sandbox && (sandbox.narrow !== false || !sandbox.network);
    if (sandbox === false || (!this.hasOtherUsers && !restricts)) return;
    const { support } = this.#sandbox;
    if (!support.isAvailable) {
      throw new ConfigError(
        `It needs a sandbox, and this system offers none. ${support.reason} To run it without one, ${HOW_TO_DISABLE}.`,
      );
    }
    if (this.hasOtherUsers && hasCredentialInArgs && !support.hidesCommandLines) {
      throw new ConfigError(
        `Its "args" hold a credential, and on this system other servers can read its command line. Pass the credential in "env" instead. To run it as it is, ${HOW_TO_DISABLE}.`,
      );
    }
  }

  launchOf(name: string, target: StdioTarget, userDir: string | undefined): LaunchSpec {
    this.checkCanStart(target);
    if (target.sandbox === false || !this.#sandbox.support.isAvailable) return target;
    const { command, args, env, cwd } = target;
    const hiddenFiles = [...this.#envFiles].filter((file) => file !== target.envFile);
    try {
      return this.#sandbox.confine(
        { command, args, env, cwd },
        { name, rules: target.sandbox, userDir, hiddenFiles },
      );
    } catch (error) {
      throw error instanceof SandboxError ? new ConfigError(error.message) : error;
    }
  }
}
