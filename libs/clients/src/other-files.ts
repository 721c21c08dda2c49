import type { ClientConfig } from "./configs.ts";

/** Further places in which clients list servers. They are read for an import, and never written. */
export const OTHER_CLIENT_FILES: ReadonlyArray<Pick<ClientConfig, "id" | "title" | "files">> = [
  { id: "vscode", title: "VS Code", files: ({ appConfig }) => [`${appConfig}/Code/User/settings.json`] },
  {
    id: "copilot",
    title: "Copilot CLI",
    files: ({ env, home }) => [`${env.COPILOT_HOME || `${home}/.copilot`}/mcp-config.json`],
  },
  {
    id: "cline",
    title: "Cline",
    files: ({ appConfig }) => [
      `${appConfig}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json`,
    ],
  },
  { id: "kiro", title: "Kiro", files: ({ home }) => [`${home}/.kiro/settings/mcp.json`] },
  { id: "opencode", title: "opencode", files: ({ xdgConfig }) => [`${xdgConfig}/opencode/config.json`] },
];
