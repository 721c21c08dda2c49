import { isObject } from "@toolyard/base";
import { checkForeignKeys } from "../dialects/check-foreign-keys.ts";
import { checkValues } from "../dialects/check-values.ts";
import { ConfigError } from "../errors/config-error.ts";
import { aboutServer, errorAt, type Finding, isError, quotePath } from "../errors/problem.ts";
import { checkDurations } from "../schema/durations.ts";
import { checkOAuthKeys } from "../schema/oauth-schema.ts";
import type { ServerConfig } from "../schema/server-config.ts";
import { serverSchema } from "../schema/server-schema.ts";
import { buildConfig } from "./build-config.ts";
import { checkTransport } from "./check-transport.ts";

/** Parses one entry that does not come from a file. */
export function parseServer(name: string, definition: unknown): { config: ServerConfig; warnings: string[] } {
  const { config, findings } = checkServer(name, definition);
  if (config) return { config, warnings: findings.map(({ message }) => message) };
  const errors = findings.filter(isError).map(({ message }) => aboutServer(name, message));
  throw new ConfigError(errors.join("\n"));
}

/** Everything that is wrong with an entry, and its config when none of that is an error. */
export function checkServer(name: string, entry: unknown): { config?: ServerConfig; findings: Finding[] } {
  if (!isObject(entry)) {
    return { findings: [errorAt([], 'must be an object, such as { "command": "…" } or { "url": "…" }')] };
  }
  if (name === "mcpServers" || isObject(entry.mcpServers)) {
    const message = 'is a whole "mcpServers" block pasted inside another; keep only the servers in it';
    return { findings: [errorAt([], message)] };
  }

  const findings = [...checkName(name), ...checkForeignKeys(entry), ...checkOAuthKeys(entry.oauth)];
  // Programs that write these files often put null for a key that is not set.
  const present = Object.entries(entry).filter(([, value]) => value !== null);
  const { data, error } = serverSchema.safeParse(Object.fromEntries(present));
  if (error) {
    const invalid = error.issues.map(({ path, message }) => errorAt(path, `${quotePath(path)} ${message}`));
    return { findings: [...findings, ...invalid] };
  }

  const { timeout, idle_timeout } = data;
  findings.push(...checkTransport(data), ...checkValues(data), ...checkDurations({ timeout, idle_timeout }));
  return findings.some(isError) ? { findings } : { config: buildConfig(name, data), findings };
}

function checkName(name: string): Finding[] {
  if (name.trim() && !/\p{Cc}/u.test(name)) return [];
  return [errorAt([], 'needs a name of visible characters, such as "github"')];
}
