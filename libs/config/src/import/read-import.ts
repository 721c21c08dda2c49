import { isObject, objectOf } from "@toolyard/base";
import type { Node } from "jsonc-parser";
import { type Origin, originOfPath } from "../dialects/clients/identify-client.ts";
import { findServerBlocks, looksLikeServer, type ServerBlock } from "../dialects/layout/server-blocks.ts";
import { findStrayServers } from "../dialects/layout/stray-servers.ts";
import type { Env } from "../environment/env.ts";
import { fileError, formatProblem } from "../errors/problem.ts";
import { entryValue } from "../syntax/entry-value.ts";
import { lineFinder, type Member, memberOf, overriddenMembers } from "../syntax/json-tree.ts";
import { isToml, parseConfig } from "../syntax/parse-config.ts";
import { createSettingsReader } from "./client-settings.ts";
import { type ImportedServer, importEntry } from "./import-entry.ts";
import { completePasted } from "./pasted-text.ts";

/** `client` and `project` are what the user has said. They come before what the file shows. */
export interface ImportOptions extends Origin {
  /** The path of the file, or else what to call the text in messages. */
  file: string;
  /** The environment of the file's owner. Without it the text is not from a file here, and no other file is read. */
  env?: Env;
  /** The name for a lone entry. */
  name?: string;
  /** Whether the servers will run on another machine than the one that the config was written for. */
  isForOtherMachine?: boolean;
  /** How to name a project's folder, for the error of an entry that needs one. */
  projectAdvice?: string;
}

export interface Import {
  servers: ImportedServer[];
  /** Names each thing that looks like a server and is not among them. */
  leftOut: string[];
}

/** Reads any client's config, or a part of one, into entries that mean the same to Toolyard. */
export async function readImport(pasted: string, options: ImportOptions): Promise<Import> {
  const { file, env } = options;
  const text = completePasted(pasted);
  const root = await parseConfig(text, file);
  const lineAt = lineFinder(text);
  const config = objectOf(root && entryValue(root, text));
  const origin = env ? originOfPath(file, env) : {};
  const readSettings = env && createSettingsReader(file, env);
  const blocks = root && looksLikeServer(root) ? [loneEntry(root, options)] : findServerBlocks(root);

  const servers: ImportedServer[] = [];
  const about = ({ key, property }: Member, message: string): string =>
    formatProblem({ severity: "warning", file, line: lineAt(property.offset), server: key, message });
  const leftOut: string[] = [];
  for (const block of blocks) {
    const overridden = new Set(overriddenMembers(block.servers).filter(({ key }) => key));
    leftOut.push(
      ...[...overridden].map((server) => about(server, "is left out, as it is defined again below")),
    );
    const members = block.servers.filter((server) => !overridden.has(server));
    if (members.length === 0) continue;
    const client = options.client ?? block.client ?? origin.client ?? clientOf(config, isToml(text, file));
    const place = { client, project: block.project ?? origin.project };
    const settings = [config, ...((await readSettings?.(place)) ?? [])];
    const source = { ...place, text, lineAt, config, settings, options };
    servers.push(...members.map((server) => importEntry(server, source)));
  }
  const strays = findStrayServers(
    root,
    blocks.flatMap((block) => block.servers),
  );
  leftOut.push(
    ...strays.map((server) => about(server, 'is left out; if it is a server, move it into "mcpServers"')),
  );
  return { servers, leftOut };
}

function loneEntry(root: Node, options: ImportOptions): ServerBlock {
  const name = options.name ?? memberOf(root, "name")?.value.value;
  if (typeof name === "string") return { node: root, servers: [{ key: name, property: root, value: root }] };
  throw fileError(options.file, undefined, 'the server has no name; put it under one, as in "github": { … }');
}

/** The client of a config that is not in its usual place, by keys that only that client has. */
function clientOf(config: Record<string, unknown>, isToml: boolean): Origin["client"] {
  const mcp = objectOf(config.mcp);
  if (isToml) return "codex";
  if (isObject(config.projects) || "numStartups" in config) return "claude-code";
  if (mcp.allowed || mcp.excluded || objectOf(config.security).auth || config.selectedAuthType)
    return "gemini";
  return config.inputs || mcp.inputs ? "vscode" : undefined;
}
