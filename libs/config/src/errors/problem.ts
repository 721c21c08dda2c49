import { ConfigError } from "./config-error.ts";

export interface Problem {
  severity: "error" | "warning";
  file: string;
  line?: number;
  server?: string;
  /** The message never quotes a value, which could be a secret. */
  message: string;
}

/** A problem in one entry, located by the keys that lead to it, since the entry may not come from a file. */
export interface Finding {
  severity: Problem["severity"];
  path: PropertyKey[];
  message: string;
  /** The entry can be read in two ways. A saved entry keeps the meaning that it had, and a new one is refused. */
  isDoubt?: boolean;
}

export function errorAt(path: PropertyKey[], message: string): Finding {
  return { severity: "error", path, message };
}

export function warningAt(path: PropertyKey[], message: string): Finding {
  return { severity: "warning", path, message };
}

export function doubtAt(path: PropertyKey[], message: string): Finding {
  return { ...warningAt(path, message), isDoubt: true };
}

export function isError({ severity }: Problem | Finding): boolean {
  return severity === "error";
}

export function formatProblem({ file, line, server, message }: Problem): string {
  const place = line === undefined ? file : `${file}:${line}`;
  return `${place}: ${server === undefined ? message : aboutServer(server, message)}`;
}

export function aboutServer(server: string, message: string): string {
  return `server ${JSON.stringify(server)}: ${message}`;
}

export function fileError(file: string, line: number | undefined, message: string): ConfigError {
  return new ConfigError(formatProblem({ severity: "error", file, line, message }));
}

/** Cuts each key at its first odd character: a slip such as `"TOKEN=abc": ""` puts a secret in a key. */
export function quotePath(path: PropertyKey[]): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return `.${String(step).replace(/[^\p{L}\p{N}_$.-].*/su, "…")}`;
  });
  return `"${steps.join("").slice(1)}"`;
}
