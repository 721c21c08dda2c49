import { ConfigError } from "../errors/config-error.ts";
import { fileError } from "../errors/problem.ts";
import { readNamedFile } from "../files/read-text.ts";
import type { Env } from "./env.ts";

/** The value of `NAME`, or the trimmed content of the file named by `NAME_FILE`. */
export function readSecret(env: Env, name: string): string | undefined {
  const fileVariable = `${name}_FILE`;
  const value = env[name];
  const file = env[fileVariable];
  if (!file) return value || undefined;
  if (value) throw new ConfigError(`${name} and ${fileVariable} are both set; unset one of them`);

  const secret = readNamedFile(file, fileVariable).trim();
  if (secret) return secret;
  throw fileError(file, undefined, `the file named by ${fileVariable} is empty; write the secret in it`);
}
