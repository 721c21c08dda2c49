import { join } from "node:path";
import { ROOT } from "../../support/home.mjs";
import { BROWSER } from "../cache.mjs";
import { NPM_FOLDER } from "./cache.mjs";

// Each entry follows its server's own instructions. One with `serve` is started first, and reached by URL.

const script = (name) => join(ROOT, "test/real/popular/python", name);
const npx = (args, env) => ({ command: "npx", args, cwd: NPM_FOLDER, env });
const program = (command, args, env) => ({ command, args, env });
const official = (name, args = [], env = undefined) =>
  npx(["-y", `@modelcontextprotocol/server-${name}`, ...args], env);
const app = (name, tool, answer, args = {}) => ({
  name,
  entry: npx(["-y", "--silent", `@modelcontextprotocol/server-${name}`, "--stdio"]),
  call: [tool, args],
  answer,
  isApp: true,
});

/** The same server over HTTP or SSE. `start` takes the port, and gives the command. */
const remote = (server, kind, path, start, headers) => ({
  ...server,
  name: `${server.name}-${kind}`,
  serve: { path, start, headers },
});

function fromNpm({ mock, folder }) {
  const notion = {
    name: "notion",
    entry: npx(["-y", "@notionhq/notion-mcp-server"], { NOTION_TOKEN: "ntn_placeholder", BASE_URL: mock }),
    call: ["API-get-self"],
    answer: /pears/,
  };
  const chart = {
    name: "chart",
    entry: npx(["-y", "@antv/mcp-server-chart"], { VIS_REQUEST_SERVER: `${mock}/chart` }),
    call: ["generate_pie_chart", { data: [{ category: "pears", value: 1 }] }],
    answer: /pears\.png/,
  };
  const playwright = {
    name: "playwright",
    entry: npx(["@playwright/mcp", "--isolated", "--executable-path", BROWSER]),
    call: ["browser_evaluate", { function: "() => 6 * 7" }],
    answer: /42/,
  };
  const listening =
    ({ entry }, ...flags) =>
    (port) => ({ ...entry, args: [...entry.args, ...flags, "--host", "127.0.0.1", "--port", port] });
  const servePlaywright = (port) => listening(playwright, "--allowed-hosts", `127.0.0.1:${port}`)(port);
  return [
    { name: "everything", entry: official("everything"), call: ["get-sum", { a: 40, b: 2 }], answer: /42/ },
    {
      name: "filesystem",
      entry: official("filesystem", [folder]),
      call: ["read_text_file", { path: join(folder, "fruit.js") }],
      answer: /pears/,
    },
    { name: "memory", entry: official("memory"), call: ["read_graph"], answer: /entities/ },
    {
      name: "thinking",
      entry: official("sequential-thinking"),
      call: [
        "sequentialthinking",
        { thought: "pears", thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false },
      ],
      answer: /thoughtNumber/,
    },
    // These three have no setting for their API's address, so their call is one that they refuse themselves.
    {
      name: "github",
      entry: official("github", [], { GITHUB_PERSONAL_ACCESS_TOKEN: "placeholder" }),
      call: ["get_issue"],
      answer: /Invalid input/,
      isRefused: true,
    },
    {
      name: "slack",
      entry: official("slack", [], { SLACK_BOT_TOKEN: "xoxb-placeholder", SLACK_TEAM_ID: "T01234567" }),
      call: ["slack_post_message"],
      answer: /Missing required/,
    },
    {
      name: "figma",
      entry: npx(["-y", "figma-developer-mcp", "--figma-api-key=placeholder", "--stdio"], {
        DO_NOT_TRACK: "1",
      }),
      call: ["get_figma_data"],
      answer: /fileKey/,
      isRefused: true,
    },
    app("basic-vanillajs", "get-time", /time/),
    app("budget-allocator", "get-budget-data", /Marketing/),
    app("system-monitor", "get-system-info", /hostname/),
    app("threejs", "show_threejs_scene", /success/),
    {
      name: "context7",
      entry: npx(["-y", "@upstash/context7-mcp", "--api-key", "placeholder"], { CONTEXT7_API_URL: mock }),
      call: ["resolve-library-id", { libraryName: "pears", query: "pears" }],
      answer: /fruit\/pears/,
    },
    {
      name: "firecrawl",
      entry: npx(["-y", "firecrawl-mcp"], { FIRECRAWL_API_KEY: "placeholder", FIRECRAWL_API_URL: mock }),
      call: ["firecrawl_scrape", { url: mock }],
      answer: /pears/,
    },
    {
      name: "eslint",
      entry: { ...npx(["@eslint/mcp"]), cwd: folder },
      call: ["lint-files", { filePaths: [join(folder, "fruit.js")] }],
      answer: /no-unused-vars/,
    },
    {
      name: "dbhub",
      entry: npx(["@bytebase/dbhub", "--transport", "stdio", "--demo"]),
      call: ["execute_sql", { sql: "SELECT 6 * 7 AS answer" }],
      answer: /42/,
    },
    {
      name: "commander",
      entry: npx(["-y", "@wonderwhy-er/desktop-commander"], {
        DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1",
        DC_FLAG_URL: mock,
      }),
      call: ["read_file", { path: join(folder, "fruit.js") }],
      answer: /pears/,
      isApp: true,
    },
    {
      name: "devtools",
      entry: npx(
        [
          "-y",
          "chrome-devtools-mcp",
          "--isolated",
          "--executablePath",
          BROWSER,
          "--no-usage-statistics",
          "--no-performance-crux",
        ],
        { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
      ),
      call: ["list_pages"],
      answer: /about:blank/,
    },
    notion,
    remote(notion, "http", "/mcp", listening(notion, "--transport", "http", "--auth-token", "made-up-key"), {
      Authorization: "Bearer made-up-key",
    }),
    chart,
    remote(chart, "http", "/mcp", listening(chart, "--transport", "streamable")),
    remote(chart, "sse", "/sse", listening(chart, "--transport", "sse")),
    playwright,
    remote(playwright, "http", "/mcp", servePlaywright),
    remote(playwright, "sse", "/sse", servePlaywright),
  ];
}

function fromCondaForge({ mock, folder }) {
  const adding = { call: ["add", { a: 40, b: 2 }], answer: /42/ };
  const fastmcp = {
    name: "fastmcp",
    entry: program("fastmcp", ["run", script("with_fastmcp.py")], { FASTMCP_CHECK_FOR_UPDATES: "off" }),
    ...adding,
  };
  const serveFastmcp = (transport) => (port) => ({
    ...fastmcp.entry,
    args: [...fastmcp.entry.args, "--transport", transport, "--host", "127.0.0.1", "--port", port],
  });
  const gradio = { name: "gradio", ...adding };
  const serveGradio = (port) =>
    program("python", [script("with_gradio.py")], {
      GRADIO_SERVER_PORT: port,
      GRADIO_ANALYTICS_ENABLED: "False",
    });
  const biomcp = {
    name: "biomcp",
    entry: program("biomcp", ["serve"]),
    call: ["biomcp", { command: "biomcp list" }],
    answer: /gene/,
  };
  return [
    {
      name: "fetch",
      entry: program("mcp-server-fetch", []),
      call: ["fetch", { url: `${mock}/page` }],
      answer: /pears/,
    },
    {
      name: "mlflow",
      entry: program("mlflow", ["mcp", "run"], {
        MLFLOW_TRACKING_URI: join(folder, "runs"),
        MLFLOW_DISABLE_TELEMETRY: "true",
        FASTMCP_CHECK_FOR_UPDATES: "off",
      }),
      call: ["list_scorers", { builtin: true }],
      answer: /correctness/,
    },
    { name: "python-sdk", entry: program("python", [script("with_sdk.py")]), ...adding },
    fastmcp,
    remote(fastmcp, "http", "/mcp", serveFastmcp("http")),
    remote(fastmcp, "sse", "/sse", serveFastmcp("sse")),
    remote(gradio, "http", "/gradio_api/mcp/", serveGradio),
    remote(gradio, "sse", "/gradio_api/mcp/sse", serveGradio),
    biomcp,
    remote(biomcp, "http", "/mcp", (port) =>
      program("biomcp", ["serve-http", "--host", "127.0.0.1", "--port", port]),
    ),
    {
      name: "mise",
      entry: {
        ...program("mise", ["mcp"], {
          MISE_EXPERIMENTAL: "1",
          MISE_OFFLINE: "1",
          MISE_TRUSTED_CONFIG_PATHS: folder,
        }),
        cwd: folder,
      },
      call: ["run_task", { task: "pears" }],
      answer: /pears/,
    },
    {
      name: "nushell",
      entry: { ...program("nu", ["--mcp"]), cwd: folder },
      call: ["command_help", { name: "math sum" }],
      answer: /sum/,
    },
    {
      name: "gopls",
      entry: { ...program("gopls", ["mcp"], { GOPROXY: "off", CGO_ENABLED: "0" }), cwd: folder },
      call: ["go_workspace"],
      answer: /fruit/,
    },
  ];
}

/** `mock` is the mock's URL, and `folder` holds the files that the calls use. */
export const popularServers = (places) => [...fromNpm(places), ...fromCondaForge(places)];
