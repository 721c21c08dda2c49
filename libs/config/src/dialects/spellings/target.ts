import { isObject, stringOf } from "@toolyard/base";
import { normalizeKey } from "../../errors/key-spelling.ts";
import { secondsOf } from "../../schema/durations.ts";
import { URL_KEYS } from "../../schema/server-schema.ts";
import { type Entry, isTextList, without } from "../entry-texts.ts";

/** mcporter's and Cherry Studio's spellings of `url`. */
export const OTHER_URL_KEYS = ["baseUrl", "base_url", "server_url"];

/** Codex's and OpenClaw's timeouts, whose keys state their units. */
const TIMEOUT_UNITS = { tool_timeout_sec: "s", requestTimeoutMs: "ms" };

const TYPES = new Map([
  ["stdio", "stdio"],
  ["local", "stdio"],
  ["http", "http"],
  ["streamablehttp", "http"],
  ["sse", "sse"],
]);

/** Reads other clients' ways to say what to run or connect to, and for how long. */
export function respellTarget(entry: Entry): Entry {
  return respellTimeout(respellUrl(respellType(respellCommand(entry))));
}

function respellCommand(entry: Entry): Entry {
  const { command } = entry;
  const args = entry.args ?? [];
  // Zed once nested the program's settings.
  if (isObject(command) && typeof command.path === "string") {
    return { ...entry, ...without(command, "path"), command: command.path };
  }
  if (!Array.isArray(command) || typeof command[0] !== "string" || !Array.isArray(args)) return entry;
  const words = [...command.slice(1), ...args];
  return { ...entry, command: command[0], ...(words.length > 0 && { args: words }) };
}

function respellType(entry: Entry): Entry {
  const type = normalizeKey(stringOf(entry.type));
  // opencode's "remote" is either of the HTTP transports.
  if (type === "remote" && !entry.command) return without(entry, "type");
  return TYPES.has(type) ? { ...entry, type: TYPES.get(type) } : entry;
}

function respellUrl(entry: Entry): Entry {
  const key = OTHER_URL_KEYS.find((candidate) => isTextList([entry[candidate]]) && entry[candidate]);
  if (!key || ["command", ...URL_KEYS].some((own) => entry[own])) return entry;
  return { ...without(entry, key), url: entry[key] };
}

function respellTimeout(entry: Entry): Entry {
  const [key, unit] = Object.entries(TIMEOUT_UNITS).find(([name]) => secondsOf(entry[name]) > 0) ?? [];
  if (!key || entry.timeout !== undefined) return entry;
  return { ...without(entry, key), timeout: `${secondsOf(entry[key])}${unit}` };
}
