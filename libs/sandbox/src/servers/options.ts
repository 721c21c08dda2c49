import type { AllowedFolders } from "../policy/narrow-paths.ts";

export interface ServerSandboxOptions {
  /** Toolyard's config and data folders, which a server can neither read nor change. */
  ownFolders: string[];
  /** Config and secret files, which may lie elsewhere. */
  ownFiles: string[];
  /** People's folders are `<dataDir>/users/<person>/<server>`. */
  dataDir: string;
  /** The workspace stays readable and writable even inside `dataDir`. */
  workspace: string;
  /** On a worker, a server cannot change what another server will run. */
  isWorker: boolean;
  /** The files and folders of certificate authorities, which every server may read. */
  certificates?: string[];
  env: Record<string, string | undefined>;
}

export interface SandboxedServer {
  name: string;
  /** The entry's `sandbox` key, with absolute paths. */
  rules?: AllowedFolders & { narrow?: false };
  /** One person's folder, which only this process can use. It must exist. */
  userDir?: string;
  /** Other secret files, such as every entry's `envFile`. */
  hiddenFiles: string[];
}

/** The rules of a server that may use only what they list. Any other server has the default sandbox. */
export function narrowingOf({ rules }: SandboxedServer): AllowedFolders | undefined {
  return rules?.narrow === false ? undefined : rules;
}
