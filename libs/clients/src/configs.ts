/** A call may wait for an approval and then run, and the gateway has deadlines of its own for both. */
const CALL_TIMEOUT_SECONDS = 3600;

export type Entry = Record<string, unknown>;

/** How a client reaches the gateway. Without a token, it signs in through the browser. */
export type Target = { url: string; token?: string } | Command;

interface Command {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** The folders of the machine on which a client runs. */
export interface Machine {
  env: Record<string, string | undefined>;
  isWindows: boolean;
  home: string;
  /** `~/.config`, or what XDG_CONFIG_HOME says. */
  xdgConfig: string;
  /** Where desktop apps keep their settings. */
  appConfig: string;
}

/** Where and how one client lists its MCP servers. */
export interface ClientConfig {
  id: string;
  title: string;
  /** Its user-level files. The first that exists is edited, or else the last is made. */
  files(machine: Machine): string[];
  /** A folder that exists once the client has run. By default it is that of the file. */
  folder?(machine: Machine): string;
  isToml?: boolean;
  /** The key that holds the servers. */
  key: string;
  /** Absent for a client whose file takes only commands. */
  remote?(url: string, headers?: Record<string, string>): Entry;
  local(command: Command): Entry;
  /** What it needs in either kind of entry. */
  settings?: Entry;
  /** How its user starts the sign-in. */
  signIn?: string;
}

const plainCommand = (command: Command): Entry => ({ ...command });
const typedCommand = (command: Command): Entry => ({ type: "stdio", ...command });
const plainUrl: ClientConfig["remote"] = (url, headers) => ({ url, headers });
const typedUrl: ClientConfig["remote"] = (url, headers) => ({ type: "http", url, headers });

export const CLIENT_CONFIGS: readonly ClientConfig[] = [
  {
    id: "claude-code",
    title: "Claude Code",
    files: ({ env, home }) => [`${env.CLAUDE_CONFIG_DIR || home}/.claude.json`],
    folder: ({ env, home }) => env.CLAUDE_CONFIG_DIR || `${home}/.claude`,
    key: "mcpServers",
    remote: typedUrl,
    local: typedCommand,
    settings: { timeout: CALL_TIMEOUT_SECONDS * 1000 },
    signIn: "Run: claude mcp login toolyard",
  },
  {
    id: "claude-desktop",
    title: "Claude Desktop",
    files: ({ appConfig }) => [`${appConfig}/Claude/claude_desktop_config.json`],
    key: "mcpServers",
    local: plainCommand,
  },
  {
    id: "codex",
    title: "Codex",
    files: ({ env, home }) => [`${env.CODEX_HOME || `${home}/.codex`}/config.toml`],
    isToml: true,
    key: "mcp_servers",
    remote: (url, headers) => ({ url, http_headers: headers }),
    local: plainCommand,
    settings: { tool_timeout_sec: CALL_TIMEOUT_SECONDS },
    signIn: "Run: codex mcp login toolyard",
  },
  {
    id: "cursor",
    title: "Cursor",
    files: ({ home }) => [`${home}/.cursor/mcp.json`],
    key: "mcpServers",
    remote: plainUrl,
    local: plainCommand,
  },
  {
    id: "vscode",
    title: "VS Code",
    files: ({ appConfig }) => [`${appConfig}/Code/User/mcp.json`],
    key: "servers",
    remote: typedUrl,
    local: typedCommand,
  },
  {
    id: "gemini",
    title: "Gemini CLI",
    files: ({ env, home }) => [`${env.GEMINI_CLI_HOME || home}/.gemini/settings.json`],
    key: "mcpServers",
    remote: (url, headers) => ({
      type: "http",
      url,
      ...(headers ? { headers } : { oauth: { enabled: true } }),
    }),
    local: plainCommand,
    settings: { timeout: CALL_TIMEOUT_SECONDS * 1000 },
  },
  {
    id: "windsurf",
    title: "Windsurf",
    files: ({ home }) => [`${home}/.codeium/windsurf/mcp_config.json`],
    key: "mcpServers",
    remote: (serverUrl, headers) => ({ serverUrl, headers }),
    local: plainCommand,
  },
  {
    id: "zed",
    title: "Zed",
    files: ({ isWindows, appConfig, xdgConfig }) => [
      isWindows ? `${appConfig}/Zed/settings.json` : `${xdgConfig}/zed/settings.json`,
    ],
    key: "context_servers",
    remote: plainUrl,
    local: plainCommand,
    // Zed allows no more.
    settings: { timeout: 600 },
  },
  {
    id: "opencode",
    title: "opencode",
    files: ({ xdgConfig }) => [`${xdgConfig}/opencode/opencode.jsonc`, `${xdgConfig}/opencode/opencode.json`],
    key: "mcp",
    remote: (url, headers) => ({ type: "remote", url, ...(headers && { headers, oauth: false }) }),
    local: ({ command, args, env }) => ({ type: "local", command: [command, ...args], environment: env }),
    signIn: "Run: opencode mcp auth toolyard",
  },
];
