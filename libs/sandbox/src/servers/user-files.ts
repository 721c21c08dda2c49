import { isAbsolute, join } from "node:path";
import { CLIENT_CONFIGS, type Machine, OTHER_CLIENT_FILES } from "@toolyard/clients";

/** The user's files that the default sandbox protects, whether or not they exist. */
export interface UserFiles {
  /** Files that run code later, outside the sandbox. */
  startUpFiles: string[];
  /** Folders of such files. */
  startUpFolders: string[];
  /** Those of the folders that change nothing by being there and empty. */
  foldersToMake: string[];
  /** AI clients' files, which start programs and hold keys. */
  clientFiles: string[];
}

const ZSH_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"];
const HOME_FILES = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases"],
  ...[".bash_completion", ".kshrc", ".cshrc", ".tcshrc", ".login", ...ZSH_FILES],
  ...[".xprofile", ".xinitrc", ".xsession", ".xsessionrc", ".pam_environment"],
  ...[".gitconfig", ".npmrc", ".vimrc", ".tmux.conf"],
];
const HOME_FOLDERS = ["bin", ".local/bin", ".bashrc.d", ".oh-my-zsh"];
/** These lie in protected folders, but are often links to files elsewhere. */
const CONFIG_FILES = ["fish/config.fish", "git/config"];
const CONFIG_FOLDERS = ["fish", "git", "nvim"];
const SESSION_FOLDERS = ["autostart", "environment.d", "systemd"];

/** The clients whose own command can be a server, as in `claude mcp serve`. */
const CLIENT_OF_COMMAND = new Map([
  ["claude", "claude-code"],
  ["codex", "codex"],
]);

/** Leaves out the files of the client that `command` runs, which cannot work without them. */
export function userFilesOf(home: string, env: Machine["env"], command: string): UserFiles {
  const folderOf = (name: string, usual: string): string => {
    const value = env[name];
    return value && isAbsolute(value) ? value : join(home, usual);
  };
  const inside = (folder: string, names: string[]): string[] => names.map((name) => join(folder, name));
  const config = folderOf("XDG_CONFIG_HOME", ".config");
  const data = folderOf("XDG_DATA_HOME", ".local/share");
  const claude = folderOf("CLAUDE_CONFIG_DIR", ".claude");
  const machine: Machine = { env, isWindows: false, home, xdgConfig: config, appConfig: config };
  const clients = [
    ...[...CLIENT_CONFIGS, ...OTHER_CLIENT_FILES].map(({ id, files }) => ({ id, files: files(machine) })),
    // Clients keep their sign-ins, their hooks and copies of their servers in these.
    { id: "claude-code", files: inside(claude, [".credentials.json", "settings.json", "backups"]) },
    { id: "claude-code", files: [join(home, ".claude.json.backup")] },
    { id: "codex", files: inside(folderOf("CODEX_HOME", ".codex"), [".credentials.json", "auth.json"]) },
    { id: "gemini", files: [join(folderOf("GEMINI_CLI_HOME", ""), ".gemini/mcp-oauth-tokens.json")] },
    { id: "opencode", files: [join(data, "opencode/mcp-auth.json")] },
  ];
  const session = [...inside(config, SESSION_FOLDERS), join(data, "systemd")];
  return {
    startUpFiles: [
      ...inside(home, HOME_FILES),
      ...inside(config, CONFIG_FILES),
      ...(env.ZDOTDIR ? inside(folderOf("ZDOTDIR", ""), ZSH_FILES) : []),
    ],
    startUpFolders: [...inside(home, HOME_FOLDERS), ...inside(config, CONFIG_FOLDERS), ...session],
    foldersToMake: [join(home, ".ssh"), ...session],
    clientFiles: clients
      .filter(({ id }) => id !== CLIENT_OF_COMMAND.get(command))
      .flatMap(({ files }) => files)
      .filter(isAbsolute),
  };
}
