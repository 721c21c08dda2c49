import { isObject } from "@toolyard/base";
import type { Env } from "../../environment/env.ts";
import type { Finding } from "../../errors/problem.ts";
import { type Entry, isTextList, without } from "../entry-texts.ts";
import { respellEntry } from "../spellings/respell-entry.ts";
import { adaptCodexKeys } from "./codex.ts";
import type { Origin } from "./identify-client.ts";
import { adaptToProject } from "./project-folder.ts";
import { adaptTimeout } from "./timeout.ts";
import { adaptVariables } from "./variables.ts";

export interface EntryContext extends Origin {
  /** The whole config that the entry is in. */
  config: Entry;
  env: Env;
}

/** Rewrites another client's entry so that it means to Toolyard what it means to that client. */
export function adaptEntry(written: Entry, context: EntryContext, findings: Finding[]): Entry {
  const { client, project, config, env } = context;
  let entry = adaptTimeout(respellEntry(written), client, config, findings);
  if (client !== "toolyard") entry = adaptVariables(entry, client, env);
  entry = adaptOAuthScope(adaptCodexKeys(entry, findings));
  // Gemini CLI lets a signature follow a tool's name.
  if (isTextList(entry.includeTools)) {
    entry = { ...entry, includeTools: entry.includeTools.map((name) => name.replace(/\(.*/s, "")) };
  }
  return project ? adaptToProject(entry, project) : entry;
}

/** opencode calls the scopes `scope`. */
function adaptOAuthScope(entry: Entry): Entry {
  const { oauth } = entry;
  if (!isObject(oauth) || oauth.scope === undefined) return entry;
  return { ...entry, oauth: { scopes: oauth.scope, ...without(oauth, "scope") } };
}
