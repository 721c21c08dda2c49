export interface WellKnownServer {
  name: string;
  description: string;
  /** An `mcp.json` entry that runs it. */
  definition:
    | { command: string; args: string[]; env?: Record<string, string>; cwd?: string }
    | RemoteDefinition;
  requiredVariables: string[];
  /** If its state is in files: the packages, executables and images that identify it on a command line. */
  keepsFilesAs?: string[];
}

interface RemoteDefinition {
  url: string;
  headers?: Record<string, string>;
}

export const WELL_KNOWN_SERVERS: readonly WellKnownServer[] = [
  {
    name: "filesystem",
    description: "Read, write and search files in the workspace that the team shares",
    definition: {
      command: "npx",
      args: ["-y", "@modelcontextprotocol/server-filesystem", "${TOOLYARD_WORKSPACE}"],
    },
    requiredVariables: [],
    keepsFilesAs: ["@modelcontextprotocol/server-filesystem", "mcp-server-filesystem", "mcp/filesystem"],
  },
  {
    name: "memory",
    description: "Keep a knowledge graph in a file for each person",
    definition: {
      command: "npx",
      args: ["-y", "@modelcontextprotocol/server-memory"],
      env: { MEMORY_FILE_PATH: "${TOOLYARD_USER_DIR}/memory.jsonl" },
    },
    requiredVariables: [],
    keepsFilesAs: ["@modelcontextprotocol/server-memory", "mcp-server-memory", "mcp/memory"],
  },
  {
    name: "everything",
    description: "Try out each feature of the protocol",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-everything"] },
    requiredVariables: [],
  },
  {
    name: "sequential-thinking",
    description: "Work through a problem in numbered steps that can be revised",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-sequential-thinking"] },
    requiredVariables: [],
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
    requiredVariables: [],
  },
  {
    name: "puppeteer",
    description: "Drive a browser with Puppeteer (no longer maintained)",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-puppeteer"] },
    requiredVariables: [],
  },
  {
    name: "chrome-devtools",
    description: "Inspect, debug and profile pages in Chrome",
    definition: { command: "npx", args: ["-y", "chrome-devtools-mcp@latest", "--isolated"] },
    requiredVariables: [],
  },
  {
    name: "fetch",
    description: "Fetch a web page as Markdown",
    definition: { command: "uvx", args: ["mcp-server-fetch"] },
    requiredVariables: [],
  },
  {
    name: "git",
    description: "Read and change local Git repositories",
    definition: { command: "uvx", args: ["mcp-server-git"] },
    requiredVariables: [],
    keepsFilesAs: ["mcp-server-git", "mcp/git"],
  },
  {
    name: "time",
    description: "Tell the time and convert between time zones",
    definition: { command: "uvx", args: ["mcp-server-time"] },
    requiredVariables: [],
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
    requiredVariables: [],
  },
  {
    name: "exa",
    description: "Search the web and code with Exa",
    definition: { url: "https://mcp.exa.ai/mcp", headers: { "x-api-key": "${EXA_API_KEY:-}" } },
    requiredVariables: [],
  },
];
