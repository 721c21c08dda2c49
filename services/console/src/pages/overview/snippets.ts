import { prettyJson } from "../../api/json.ts";

export interface Snippet {
  /** Tells the user where to put the text. */
  place: string;
  text: string;
}

/** Setup snippets by client. A client that searches long tool lists by itself gets `discovery=eager`. */
export function snippetsFor(base: string, token: string): Record<string, Snippet> {
  const [url, eager] = [`${base}/mcp`, `${base}/mcp?discovery=eager`];
  const bearer = `Bearer ${token}`;
  const headers = { Authorization: bearer };
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const allowHttp = url.startsWith("http:") ? ["--allow-http"] : [];
  const bridge = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTHORIZATION}", ...allowHttp];
  return {
    "Claude Code": {
      place: "Run this in a terminal.",
      text: `claude mcp add --transport http toolyard ${quoted(eager)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
    "Claude Desktop": {
      place:
        "Add this to claude_desktop_config.json. That file takes only local servers, so mcp-remote is the bridge.",
      text: prettyJson({
        mcpServers: { toolyard: { command: "npx", args: bridge, env: { AUTHORIZATION: bearer } } },
      }),
    },
    Cursor: {
      place: "Add this to ~/.cursor/mcp.json.",
      text: prettyJson({ mcpServers: { toolyard: { url: eager, headers } } }),
    },
    "VS Code": {
      place: "Add this to your user mcp.json.",
      text: prettyJson({ servers: { toolyard: { type: "http", url: eager, headers } } }),
    },
    Codex: {
      place: "Add this to ~/.codex/config.toml.",
      text: `[mcp_servers.toolyard]\nurl = ${prettyJson(eager)}\nhttp_headers = { Authorization = ${prettyJson(bearer)} }`,
    },
    curl: {
      place: "This lists the tools.",
      text: `curl ${quoted(`${base}/api/v1/tools`)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
  };
}
