import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { JsonObject } from "@toolyard/base";
import { gatewayUrlOf } from "../../../client/api-client.ts";
import { UsageError } from "../../../output/exit.ts";
import { isInteractive } from "../../../output/print.ts";
import { addEntry } from "./add-entry.ts";
import { type AddFlags, bearer, envOf, headersOf, queryOf } from "./add-flags.ts";
import { isLookUp, lookUp } from "./look-up.ts";
import { checkDefinition, saveNew } from "./save.ts";
import { nameFromUrl } from "./server-name.ts";

const URL_START = /^([a-z][a-z\d+.-]*:\/\/|\$\{)/i;
const USAGE =
  "Give a URL that starts with http:// or https://, or a name, then -- and a command, or one word to look up.";

interface NewServer {
  name: string;
  target: JsonObject;
}

/** `words` come before `--`, and `after` after it, if there is one. */
export async function add(words: string[], after: string[] | undefined, flags: AddFlags): Promise<void> {
  // Here --token is the server's, and must not be taken for the gateway's.
  const gateway = { ...flags, token: undefined };
  const [word = ""] = words;
  if (words.length === 1 && after === undefined && flags.openapi === undefined && isLookUp(word)) {
    if (flags.query) throw new UsageError("--query needs a URL or --openapi.");
    return addEntry(await lookUp(word, flags), flags, gateway);
  }
  const { name, target } = serverOf(words, after ?? [], flags);
  const definition: JsonObject = { ...target, isolation: flags.isolation };
  checkDefinition(name, definition);
  if (definition.url && !definition.headers && !definition.query && isInteractive()) {
    const { askForSecret } = await import("../../../output/prompts.ts");
    definition.headers = bearer(await askForSecret("Bearer token for this server (Enter for none)"));
  }
  await saveNew(name, definition, gateway, flags.force);
}

function serverOf(words: string[], command: string[], flags: AddFlags): NewServer {
  if (flags.openapi !== undefined) return restApi([...words, ...command], flags.openapi.trim(), flags);
  const isCommand = command.length > 1 || command.some((word) => !/^https?:\/\//i.test(word));
  return isCommand ? stdioServer(words, command, flags) : remoteServer([...words, ...command], flags);
}

function restApi(words: string[], source: string, flags: AddFlags): NewServer {
  const url = URL_START.test(words.at(-1) ?? "") ? words.at(-1) : undefined;
  const name = nameAmong(url ? words.slice(0, -1) : words, flags);
  if (name === undefined || source === "")
    throw new UsageError(
      "Name the API and its description: toolyard mcp add <name> [url] --openapi <url or file>",
    );
  // Another gateway reads the file from its own disk.
  const isOwnFile = !URL_START.test(source) && gatewayUrlOf(flags) === undefined;
  if (isOwnFile && !existsSync(source)) throw new UsageError(`There is no file ${source}.`);
  const openapi = isOwnFile ? resolve(source) : source;
  return { name, target: { openapi, url, headers: headersOf(flags), query: queryOf(flags) } };
}

function remoteServer(words: string[], flags: AddFlags): NewServer {
  const url = words.at(-1)?.trim() ?? "";
  const given = nameAmong(words.slice(0, -1), flags);
  if (!URL_START.test(url)) throw new UsageError(USAGE);
  const headers = headersOf(flags);
  return { name: given ?? nameFromUrl(url), target: { url, headers, query: queryOf(flags) } };
}

function stdioServer(words: string[], line: string[], flags: AddFlags): NewServer {
  const [command, ...args] = line;
  const name = nameAmong(words, flags);
  if (name === undefined) throw new UsageError("Name the server: toolyard mcp add <name> -- <command...>");
  const env = envOf(flags);
  // `node server.js` must still work when the gateway is started in another folder.
  const cwd = gatewayUrlOf(flags) === undefined && line.some(isRelativePath) ? process.cwd() : undefined;
  return { name, target: { command, args: args.length > 0 ? args : undefined, env, cwd } };
}

function nameAmong(words: string[], flags: AddFlags): string | undefined {
  if (words.length > 1 || words.some((word) => URL_START.test(word))) throw new UsageError(USAGE);
  if (words.length > 0 && flags.name !== undefined) throw new UsageError("Give the name only once.");
  return words[0] ?? flags.name;
}

function isRelativePath(word: string): boolean {
  return /[./]/.test(word) && !isAbsolute(word) && existsSync(word);
}
