/** An `mcp.json` entry that Toolyard writes. */
export type ServerDefinition =
  | { command: string; args: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; type?: "sse"; headers?: Record<string, string> };

export interface WellKnownServer {
  name: string;
  description: string;
  definition: ServerDefinition;
  requiredVariables?: string[];
  /** For a server that keeps its state in files: the packages, executables and images that identify it. */
  statefulNames?: string[];
  /** Whether each change rewrites a file with no lock, so that two at once can lose one. */
  rewritesFile?: boolean;
}

export const WELL_KNOWN_SERVERS: readonly WellKnownServer[] = [
  {
    name: "filesystem",
    description: "Read, write and search files in the workspace that the team shares",
    definition: {
      command: "npx",
      args: ["-y", "@modelcontextprotocol/server-filesystem", "${TOOLYARD_WORKSPACE}"],
    },
    statefulNames: ["@modelcontextprotocol/server-filesystem", "mcp-server-filesystem", "mcp/filesystem"],
  },
  {
    name: "memory",
    description: "Keep a knowledge graph in a file for each person",
    definition: {
      command: "npx",
      args: ["-y", "@modelcontextprotocol/server-memory"],
      env: { MEMORY_FILE_PATH: "${TOOLYARD_USER_DIR}/memory.jsonl" },
    },
    statefulNames: ["@modelcontextprotocol/server-memory", "mcp-server-memory", "mcp/memory"],
    rewritesFile: true,
  },
  {
    name: "everything",
    description: "Try out each feature of the protocol",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-everything"] },
  },
  {
    name: "sequential-thinking",
    description: "Work through a problem in numbered steps that can be revised",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-sequential-thinking"] },
  },
  {
    name: "playwright",
    description: "Drive a browser with Playwright",
    // A profile on disk can be open in only one browser. Snapshots and downloads go to the working folder.
    definition: {
      command: "npx",
      args: ["-y", "@playwright/mcp@latest", "--isolated"],
      cwd: "${TOOLYARD_USER_DIR}",
    },
  },
  {
    name: "puppeteer",
    description: "Drive a browser with Puppeteer (no longer maintained)",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-puppeteer"] },
  },
  {
    name: "chrome-devtools",
    description: "Inspect, debug and profile pages in Chrome",
    definition: { command: "npx", args: ["-y", "chrome-devtools-mcp@latest", "--isolated"] },
  },
  {
    name: "fetch",
    description: "Fetch a web page as Markdown",
    definition: { command: "uvx", args: ["mcp-server-fetch"] },
  },
  {
    name: "git",
    description: "Read and change local Git repositories",
    definition: { command: "uvx", args: ["mcp-server-git"] },
    statefulNames: ["mcp-server-git", "mcp/git"],
  },
  {
    name: "time",
    description: "Tell the time and convert between time zones",
    definition: { command: "uvx", args: ["mcp-server-time"] },
  },
  {
    name: "brave-search",
    description: "Search the web with Brave",
    definition: {
      command: "npx",
      args: ["-y", "@brave/brave-search-mcp-server"],
      env: { BRAVE_API_KEY: "${BRAVE_API_KEY}" },
    },
    requiredVariables: ["BRAVE_API_KEY"],
  },
  {
    name: "github",
    description: "Work with GitHub repositories, issues and pull requests",
    definition: {
      url: "https://api.githubcopilot.com/mcp/",
      headers: { Authorization: "Bearer ${GITHUB_TOKEN}" },
    },
    requiredVariables: ["GITHUB_TOKEN"],
  },
  {
    name: "context7",
    description: "Look up current documentation for a library",
    definition: { url: "https://mcp.context7.com/mcp" },
  },
  {
    name: "exa",
    description: "Search the web and code with Exa",
    definition: { url: "https://mcp.exa.ai/mcp", headers: { "x-api-key": "${EXA_API_KEY:-}" } },
  },
];
