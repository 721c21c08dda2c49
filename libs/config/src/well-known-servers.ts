export interface WellKnownServer {
  name: string;
  description: string;
  /** An `mcp.json` entry that runs it. */
  definition:
    | { command: string; args: string[]; env?: Record<string, string>; cwd?: string }
    | RemoteDefinition;
  requiredVariables: string[];
  /** What identifies it on a command line: its packages, executables and images. */
  knownAs: string[];
  /** `process`: later calls need what earlier ones left in memory. `disk`: it keeps files. */
  state: "none" | "process" | "disk";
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
    knownAs: ["@modelcontextprotocol/server-filesystem", "mcp-server-filesystem", "mcp/filesystem"],
    state: "disk",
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
    knownAs: ["@modelcontextprotocol/server-memory", "mcp-server-memory", "mcp/memory"],
    state: "disk",
  },
  {
    name: "everything",
    description: "Try out each feature of the protocol",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-everything"] },
    requiredVariables: [],
    knownAs: ["@modelcontextprotocol/server-everything", "mcp-server-everything", "mcp/everything"],
    state: "none",
  },
  {
    name: "sequential-thinking",
    description: "Work through a problem in numbered steps that can be revised",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-sequential-thinking"] },
    requiredVariables: [],
    knownAs: [
      "@modelcontextprotocol/server-sequential-thinking",
      "mcp-server-sequential-thinking",
      "mcp/sequentialthinking",
    ],
    state: "process",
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
    knownAs: [
      "@playwright/mcp",
      "@executeautomation/playwright-mcp-server",
      "playwright-mcp",
      "playwright-mcp-server",
      "mcp-server-playwright",
      "mcp/playwright",
      "mcr.microsoft.com/playwright/mcp",
    ],
    state: "process",
  },
  {
    name: "puppeteer",
    description: "Drive a browser with Puppeteer (no longer maintained)",
    definition: { command: "npx", args: ["-y", "@modelcontextprotocol/server-puppeteer"] },
    requiredVariables: [],
    knownAs: ["@modelcontextprotocol/server-puppeteer", "mcp-server-puppeteer", "mcp/puppeteer"],
    state: "process",
  },
  {
    name: "chrome-devtools",
    description: "Inspect, debug and profile pages in Chrome",
    definition: { command: "npx", args: ["-y", "chrome-devtools-mcp@latest", "--isolated"] },
    requiredVariables: [],
    knownAs: ["chrome-devtools-mcp"],
    state: "process",
  },
  {
    name: "fetch",
    description: "Fetch a web page as Markdown",
    definition: { command: "uvx", args: ["mcp-server-fetch"] },
    requiredVariables: [],
    knownAs: ["mcp-server-fetch", "mcp/fetch"],
    state: "none",
  },
  {
    name: "git",
    description: "Read and change local Git repositories",
    definition: { command: "uvx", args: ["mcp-server-git"] },
    requiredVariables: [],
    knownAs: ["mcp-server-git", "mcp/git"],
    state: "disk",
  },
  {
    name: "time",
    description: "Tell the time and convert between time zones",
    definition: { command: "uvx", args: ["mcp-server-time"] },
    requiredVariables: [],
    knownAs: ["mcp-server-time", "mcp/time"],
    state: "none",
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
    knownAs: ["@brave/brave-search-mcp-server"],
    state: "none",
  },
  {
    name: "github",
    description: "Work with GitHub repositories, issues and pull requests",
    definition: {
      url: "https://api.githubcopilot.com/mcp/",
      headers: { Authorization: "Bearer ${GITHUB_TOKEN}" },
    },
    requiredVariables: ["GITHUB_TOKEN"],
    knownAs: ["ghcr.io/github/github-mcp-server"],
    state: "none",
  },
  {
    name: "context7",
    description: "Look up current documentation for a library",
    definition: { url: "https://mcp.context7.com/mcp" },
    requiredVariables: [],
    knownAs: ["@upstash/context7-mcp"],
    state: "none",
  },
  {
    name: "exa",
    description: "Search the web and code with Exa",
    definition: { url: "https://mcp.exa.ai/mcp", headers: { "x-api-key": "${EXA_API_KEY:-}" } },
    requiredVariables: [],
    knownAs: ["exa-mcp-server"],
    state: "none",
  },
];
