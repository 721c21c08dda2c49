import { isObject, objectOf } from "@toolyard/base";
import type { Finding } from "../../errors/problem.ts";
import { asksFirst } from "../asks-first.ts";
import { type Entry, without } from "../entry-texts.ts";
import { narrowEntry } from "../tool-filter.ts";

/** Codex has a table of settings for each tool, and keeps its sign-in's settings beside the URL. */
export function adaptCodexKeys(written: Entry, findings: Finding[]): Entry {
  const { scopes, oauth_resource: resource, tools, default_tools_approval_mode: mode } = written;
  let entry = without(written, "default_tools_approval_mode");
  if (entry.url && (scopes || resource) && (entry.oauth === undefined || isObject(entry.oauth))) {
    const oauth = {
      ...(scopes ? { scopes } : {}),
      ...(resource ? { resource } : {}),
      ...objectOf(entry.oauth),
    };
    entry = { ...without(entry, "scopes", "oauth_resource"), oauth };
  }
  const settings = Object.entries(objectOf(tools));
  const modes = [mode, ...settings.map(([, tool]) => objectOf(tool).approval_mode)];
  if (modes.some((one) => one === "prompt" || one === "writes")) findings.push(asksFirst());

  const isKnown = (tool: unknown): boolean =>
    isObject(tool) &&
    Object.keys(without(tool, "approval_mode", "enabled", "output_token_limit")).length === 0;
  if (!isObject(tools) || !settings.every(([, tool]) => isKnown(tool))) return entry;
  const exclude = settings.filter(([, tool]) => objectOf(tool).enabled === false).map(([name]) => name);
  return narrowEntry(without(entry, "tools"), { exclude });
}
