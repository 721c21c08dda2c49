import { hash } from "node:crypto";
import type { ServerConfig, Settings } from "@toolyard/config";
import type { ServerNames } from "./patterns.ts";

export type NameRules = Settings["toolNames"];

/** What every model provider accepts in a tool's name. */
const LEGAL = /^[\w-]+$/;
const DIGEST_LENGTH = 8;
const MAX_ALIASED_PREFIX = 24;

export interface Naming {
  name: string;
  /** Whether the name had to differ from the plain `server__tool`. */
  isAlias: boolean;
}

/** Under `on_invalid: skip`, a server whose name cannot start a tool's name is not served. */
export function refusesServer(server: ServerConfig, rules: NameRules): boolean {
  const fits = server.name.length + rules.separator.length < rules.maxLength;
  return rules.onInvalid === "skip" && server.prefix && !(LEGAL.test(server.name) && fits);
}

/** The name that a tool or prompt has among all servers. It depends on nothing but its arguments. */
export function qualify(server: ServerConfig, original: string, rules: NameRules): Naming {
  const name = prefixOf(server, rules) + original;
  if (LEGAL.test(name) && name.length <= rules.maxLength) {
    return { name, isAlias: server.prefix && !LEGAL.test(server.name) };
  }
  return { name: alias(server, original, rules), isAlias: true };
}

/** A legal name that is unique to the tool: as much of its name as fits, and a digest of its identity. */
export function alias(server: ServerConfig, original: string, rules: NameRules): string {
  const readable = legalise(prefixOf(server, rules) + original).slice(0, rules.maxLength - DIGEST_LENGTH - 1);
  return `${readable}_${digest([server.name, original])}`;
}

/** Whether a name could turn out to be one of this server's. It is a hint for waiting, never a lookup. */
export function mightOwn(server: ServerConfig, name: string, rules: NameRules): boolean {
  return name.startsWith(prefixOf(server, rules).slice(0, rules.maxLength - DIGEST_LENGTH - 1));
}

export function namesOf(server: ServerConfig, rules: NameRules): ServerNames {
  return {
    name: server.name,
    prefix: prefixOf(server, rules),
    aliasOf: (tool) => alias(server, tool, rules),
  };
}

function prefixOf({ name, prefix }: ServerConfig, { separator }: NameRules): string {
  if (!prefix) return "";
  if (LEGAL.test(name)) return name + separator;
  return `${legalise(name).slice(0, MAX_ALIASED_PREFIX)}-${digest([name]).slice(0, 4)}${separator}`;
}

function legalise(text: string): string {
  return text.replace(/[^\w-]+/g, "_");
}

function digest(parts: string[]): string {
  return hash("sha256", JSON.stringify(parts), "hex").slice(0, DIGEST_LENGTH);
}
