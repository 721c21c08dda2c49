import { findProgram } from "./find-program.ts";
import type { Launch } from "./launch.ts";
import { type Folders, narrowPaths } from "./paths/narrow-paths.ts";
import { confine, requireBackend } from "./sandbox.ts";

export interface CommandRules extends Folders {
  /** Paths to hide even where an allowed folder holds them. */
  hidden: string[];
  /** Stands in for /tmp where the command cannot be given one of its own. It must be in `write`. */
  tempFolder: string;
}

/** Confines a node's command to the given folders and the system's own. Throws a `SandboxError`. */
export function confineCommand(launch: Launch, rules: CommandRules): Launch {
  const backend = requireBackend();
  const program = findProgram(launch);
  const paths = narrowPaths({ ...rules, read: [...rules.read, program] }).limit(rules.hidden, "none");
  const temp = backend.mechanism.kind === "namespaces" ? "/tmp" : rules.tempFolder;
  const env = { ...launch.env, HOME: temp, TMPDIR: temp };
  return confine(backend, { ...launch, env }, program, {
    paths: paths.list(),
    network: rules.network,
    unlisted: [],
  });
}
