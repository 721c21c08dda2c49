import { findProgram } from "./find-program.ts";
import { type Launch, SandboxError, withSandboxErrors } from "./launch.ts";
import { accessAt } from "./policy/access.ts";
import { type AllowedFolders, narrowPaths } from "./policy/narrow-paths.ts";
import { confine, requireBackend } from "./sandbox.ts";

export interface CommandRules extends AllowedFolders {
  /** Paths to hide even where an allowed folder holds them. */
  hidden: string[];
  /** Stands in for /tmp where the command cannot be given one of its own. It must be in `write`. */
  tempFolder: string;
}

/** Confines a node's command to the given folders and the system's own. Throws a `SandboxError`. */
export function confineCommand(launch: Launch, rules: CommandRules): Launch {
  return withSandboxErrors(() => {
    const backend = requireBackend();
    const program = findProgram(launch);
    const paths = narrowPaths({ ...rules, read: [...rules.read, program] })
      .limit(rules.hidden, "none")
      .list();
    if (accessAt(paths, launch.cwd) === "none") {
      throw new SandboxError(`its working directory ${launch.cwd} is outside the sandbox`);
    }
    const temp = backend.mechanism.kind === "namespaces" ? "/tmp" : rules.tempFolder;
    const env = { ...launch.env, HOME: temp, TMPDIR: temp };
    return confine(backend, { ...launch, env }, program, { paths, network: rules.network, unlisted: [] });
  });
}
