import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { Failure } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { allows, type Directory, isWithin } from "@toolyard/guardian";
import { confineCommand, type Launch, SandboxError } from "@toolyard/sandbox";

export interface Sandbox {
  directories: Directory[];
  /** Real paths to hide even where a directory holds them. */
  hidden: string[];
  hasNetwork: boolean;
}

/** Creates the hidden `folders`. Only a path that exists can be hidden, and a command could otherwise create it. */
export async function prepareMasks({ directories, hidden }: Sandbox, folders: string[]): Promise<void> {
  const canBeCreated = (path: string): boolean => allows(directories, path, "write") && !existsSync(path);
  for (const folder of folders.filter(canBeCreated)) await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = hidden.find((path) => canBeCreated(path) && !folders.some((folder) => isWithin(path, folder)));
  if (file)
    throw new ConfigError(`The sandbox cannot hide ${file}, which does not exist. Create it, or unset it.`);
}

/** Confines a launch to the allowed directories and the node's scratch folder. */
export function inSandbox(
  launch: Launch,
  { directories, hidden, hasNetwork }: Sandbox,
  scratch: string,
): Launch {
  const pathsWith = (wanted: Directory["access"]): string[] =>
    directories.filter(({ access }) => access === wanted).map(({ path }) => path);
  try {
    return confineCommand(launch, {
      read: pathsWith("read"),
      write: [...pathsWith("write"), scratch],
      network: hasNetwork,
      hidden,
      tempFolder: scratch,
    });
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    throw new Failure("invalid", `The command could not be started: ${error.message}.`);
  }
}
