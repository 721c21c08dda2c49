import { pretty } from "../../json.ts";

export interface Snippet {
  /** Where it goes. */
  place: string;
  text: string;
}

/** By client. Those that search a long list of tools by themselves are sent it whole. */
export function snippetsFor(base: string, token: string): Record<string, Snippet> {
  const [url, eager] = [`${base}/mcp`, `${base}/mcp?discovery=eager`];
  const bearer = `Bearer ${token}`;
  const headers = { Authorization: bearer };
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const bridge = [
    "-y",
    "mcp-remote",
    url,
    "--header",
    "Authorization:${AUTHORIZATION}",
    ...(url.startsWith("http:") ? ["--allow-http"] : []),
  ];
  return {
    "Claude Code": {
      place: "Run this in a terminal.",
      text: `claude mcp add --transport http toolyard ${quoted(eager)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
    "Claude Desktop": {
      place:
        "Add this to claude_desktop_config.json. That file takes only local servers, so mcp-remote is the bridge.",
      text: pretty({
        mcpServers: { toolyard: { command: "npx", args: bridge, env: { AUTHORIZATION: bearer } } },
      }),
    },
    Cursor: {
      place: "Add this to ~/.cursor/mcp.json.",
      text: pretty({ mcpServers: { toolyard: { url: eager, headers } } }),
    },
    "VS Code": {
      place: "Add this to your user mcp.json.",
      text: pretty({ servers: { toolyard: { type: "http", url: eager, headers } } }),
    },
    Codex: {
      place: "Add this to ~/.codex/config.toml.",
      text: `[mcp_servers.toolyard]\nurl = ${pretty(eager)}\nhttp_headers = { Authorization = ${pretty(bearer)} }`,
    },
    curl: {
      place: "This lists the tools.",
      text: `curl ${quoted(`${base}/api/v1/tools`)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
  };
}
