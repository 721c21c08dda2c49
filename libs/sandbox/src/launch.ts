export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/** A process cannot be started in the sandbox. The message says why. */
export class SandboxError extends Error {}
