export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/** A process cannot be started in the sandbox. The message says why. */
export class SandboxError extends Error {}

/** Runs a step that prepares a sandbox, so that a failure of the file system is a `SandboxError` too. */
export function withSandboxErrors(step: () => Launch): Launch {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof Error && "errno" in error)) throw error;
    throw new SandboxError(`its sandbox could not be prepared: ${error.message}`, { cause: error });
  }
}
