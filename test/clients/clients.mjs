import { CHAT_COMPLETIONS, GENERATE_CONTENT, MESSAGES, RESPONSES } from "./model-apis.mjs";

/**
 * By its name in `toolyard connect`, how each client is run with the model at `model`. `files` are its own settings,
 * to which `connect` then adds the gateway.
 */
export const CLIENTS = {
  "claude-code": {
    program: "claude",
    api: MESSAGES,
    prefix: "mcp__toolyard__",
    env: (model) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: "any",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ENABLE_TOOL_SEARCH: "false",
    }),
    files: () => ({ ".claude.json": '{ "hasCompletedOnboarding": true }' }),
    chat: ["-p", "Go on.", "--permission-mode", "default", "--allowedTools", "mcp__toolyard"],
    signIn: { args: ["mcp", "login", "toolyard"] },
  },
  codex: {
    program: "codex",
    api: RESPONSES,
    prefix: "mcp__toolyard__",
    env: () => ({ MODEL_KEY: "any" }),
    files: (model) => ({
      ".codex/config.toml": `model_provider = "scripted"
mcp_oauth_credentials_store = "file"
# Otherwise the first turn waits only a second for a server.
mcp_optional_startup_grace_ms = 0

[model_providers.scripted]
name = "scripted"
base_url = "${model}/v1"
wire_api = "responses"
env_key = "MODEL_KEY"
`,
    }),
    chat: [
      "exec",
      "--skip-git-repo-check",
      "-c",
      'mcp_servers.toolyard.default_tools_approval_mode="approve"',
      "Go on.",
    ],
    signIn: { args: ["mcp", "login", "toolyard"] },
  },
  gemini: {
    program: "gemini",
    api: GENERATE_CONTENT,
    prefix: "mcp_toolyard_",
    env: (model) => ({
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_API_KEY: "any",
      GEMINI_FORCE_FILE_STORAGE: "true",
    }),
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
        privacy: { usageStatisticsEnabled: false },
      }),
    }),
    chat: ["-m", "gemini-2.5-pro", "--yolo", "-p", "Go on."],
    signIn: {
      args: [],
      keys: [[/Do you want to continue/, "\r"]],
      tokenFile: ".gemini/mcp-oauth-tokens.json",
    },
  },
  opencode: {
    program: "opencode",
    api: CHAT_COMPLETIONS,
    prefix: "toolyard_",
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1" }),
    files: (model) => ({
      ".config/opencode/opencode.json": JSON.stringify({
        model: "scripted/m",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${model}/v1`, apiKey: "any" },
            models: { m: { modalities: { input: ["text", "image"], output: ["text"] } } },
          },
        },
      }),
    }),
    chat: ["run", "Go on."],
    signIn: { args: ["mcp", "auth", "toolyard"] },
  },
};
