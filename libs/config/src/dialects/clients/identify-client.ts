import { basename, dirname, resolve } from "node:path";
import { homeFolder } from "../../environment/default-paths.ts";
import type { Env } from "../../environment/env.ts";

/** The clients whose configs are told apart, with the unit in which each counts a bare `timeout`. */
export const TIMEOUT_UNITS = {
  "claude-code": "ms",
  "claude-desktop": undefined,
  cline: "s",
  codex: "s",
  copilot: "ms",
  cursor: undefined,
  gemini: "ms",
  kiro: "ms",
  opencode: "ms",
  toolyard: "s",
  vscode: undefined,
  windsurf: undefined,
  zed: "s",
} as const;

export type ClientId = keyof typeof TIMEOUT_UNITS;

export function isClientId(id: string): id is ClientId {
  return Object.hasOwn(TIMEOUT_UNITS, id);
}

/** Where a config comes from, as far as that is known. */
export interface Origin {
  client?: ClientId;
  /** The folder of the project that the config belongs to. */
  project?: string;
}

/** The end of a config's path. In a project's config, the folder before that end is the project. */
const PATHS: ReadonlyArray<[end: RegExp, client: ClientId, inProject?: true]> = [
  [/\/\.vscode\/[^/]+$/, "vscode", true],
  [/\/[^/]+\.code-workspace$/, "vscode", true],
  [/\/User\/(?:profiles\/[^/]+\/)?(?:mcp|settings)\.json$/, "vscode"],
  [/\/\.cursor\/[^/]+$/, "cursor", true],
  [/\/\.(?:gemini|qwen)\/settings\.json$/, "gemini", true],
  [/\/gemini-extension\.json$/, "gemini", true],
  [/\/\.zed\/settings\.json$/, "zed", true],
  [/\/\.codex\/config\.toml$/, "codex", true],
  [/\/\.kiro\/settings\/mcp\.json$/, "kiro", true],
  [/\/\.roo\/mcp\.json$/, "cline", true],
  [/\/(?:cline_)?mcp_settings\.json$/, "cline"],
  [/\/opencode\/(?:opencode|config)\.jsonc?$/, "opencode"],
  [/(?:\/\.opencode)?\/opencode\.jsonc?$/, "opencode", true],
  [/\/(?:\.mcp|\.claude-plugin\/plugin)\.json$/, "claude-code", true],
  [/\/\.claude\.json$/, "claude-code"],
  [/\/claude_desktop_config\.json$/, "claude-desktop"],
  [/\/\.copilot\/mcp-config\.json$/, "copilot"],
  [/\/windsurf\/mcp_config\.json$/, "windsurf"],
  [/\/toolyard\/mcp\.json$/, "toolyard"],
];

/** What the place of a config file says about it. */
export function originOfPath(file: string, env: Env): Origin {
  const path = resolve(file);
  for (const [end, client, inProject] of PATHS) {
    const match = end.exec(path.replaceAll("\\", "/"));
    if (!match) continue;
    const project = resolve(path.slice(0, match.index + 1));
    // A config in the home folder serves every project.
    return inProject && project !== resolve(homeFolder(env)) ? { client, project } : { client };
  }
  // mcporter starts a server in the folder of its config.
  return basename(path) === "mcporter.json" ? { project: dirname(path) } : {};
}
