import { isObject } from "@toolyard/base";
import { checkForeignKeys } from "../dialects/check-foreign-keys.ts";
import { checkValues } from "../dialects/check-values.ts";
import { respellEntry } from "../dialects/spellings/respell-entry.ts";
import { ConfigError } from "../errors/config-error.ts";
import {
  aboutServer,
  doubtAt,
  errorAt,
  type Finding,
  isError,
  quotePath,
  warningAt,
} from "../errors/problem.ts";
import { checkDurations, isPastedMilliseconds, secondsOf } from "../schema/durations.ts";
import { checkOAuthKeys } from "../schema/oauth-schema.ts";
import type { ServerConfig } from "../schema/server-config.ts";
import { serverSchema } from "../schema/server-schema.ts";
import { buildConfig } from "./build-config.ts";
import { checkTransport } from "./check-transport.ts";

interface CheckedServer {
  config?: ServerConfig;
  findings: Finding[];
}

interface ParsedServer {
  config: ServerConfig;
  warnings: string[];
}

/** Parses one entry that does not come from a file. */
export function parseServer(name: string, definition: unknown): ParsedServer {
  return validServer(name, checkServer(name, definition));
}

/** Parses an entry that is about to be saved, in place of the one that it `replaces`, if any. */
export function parseNewServer(name: string, definition: unknown, replaces?: unknown): ParsedServer {
  return validServer(name, checkNewServer(name, definition, replaces));
}

function validServer(name: string, { config, findings }: CheckedServer): ParsedServer {
  if (config) return { config, warnings: findings.map(({ message }) => message) };
  const errors = findings.filter(isError).map(({ message }) => aboutServer(name, message));
  throw new ConfigError(errors.join("\n"));
}

/** Also refuses what can be read in two ways, unless the entry that it replaces had that already. */
export function checkNewServer(name: string, entry: unknown, replaces?: unknown): CheckedServer {
  const { config, findings: found } = checkServer(name, entry);
  const earlier = new Set(checkServer(name, replaces).findings.map(({ message }) => message));
  const findings = found.map((finding) =>
    finding.isDoubt && !earlier.has(finding.message) ? errorAt(finding.path, finding.message) : finding,
  );
  return findings.some(isError) ? { findings } : { config, findings };
}

/** Everything that is wrong with an entry, and its config when none of that is an error. */
export function checkServer(name: string, written: unknown): CheckedServer {
  if (!isObject(written)) {
    return { findings: [errorAt([], 'must be an object, such as { "command": "…" } or { "url": "…" }')] };
  }
  if (name === "mcpServers" || isObject(written.mcpServers)) {
    const message = 'is a whole "mcpServers" block pasted inside another; keep only the servers in it';
    return { findings: [errorAt([], message)] };
  }

  const entry = { ...respellEntry(written) };
  const findings = [...checkName(name), ...checkForeignKeys(entry), ...checkOAuthKeys(entry.oauth)];
  if (isPastedMilliseconds(entry.timeout)) {
    const number = secondsOf(entry.timeout);
    entry.timeout = `${number}ms`;
    const message = `"timeout" is ${number} with no unit, and is read as ${number / 1000} s; write "${number / 1000}s" or "${number}s"`;
    findings.push(warningAt(["timeout"], message));
  }
  // Programs that write these files often put null for a key that is not set.
  const present = Object.entries(entry).filter(([, value]) => value !== null);
  const { data, error } = serverSchema.safeParse(Object.fromEntries(present));
  if (error) {
    const invalid = error.issues.map(({ path, message }) => errorAt(path, `${quotePath(path)} ${message}`));
    return { findings: [...findings, ...invalid] };
  }

  const durations = checkDurations({ timeout: entry.timeout }).map(({ path, message }) =>
    doubtAt(path, message),
  );
  durations.push(...checkDurations({ idle_timeout: entry.idle_timeout }));
  findings.push(...checkTransport(data), ...checkValues(data), ...durations);
  return findings.some(isError) ? { findings } : { config: buildConfig(name, data), findings };
}

function checkName(name: string): Finding[] {
  if (name.trim() && !/\p{Cc}/u.test(name)) return [];
  return [errorAt([], 'needs a name of visible characters, such as "github"')];
}
