import { resolve } from "node:path";
import { defaultPaths, readSettings } from "@toolyard/config";

export interface FileFlags {
  mcpConfig?: string;
  config?: string;
  dataDir?: string;
}

/** A flag beats the environment. A variable that is set to nothing counts as unset. */
export function flagOr(flag: string | undefined, variable: string): string | undefined {
  return flag ?? (process.env[variable] || undefined);
}

export function pathsOf(flags: FileFlags): { servers: string; settings: string; dataDir: string } {
  const defaults = defaultPaths(process.env);
  return {
    servers: resolve(flagOr(flags.mcpConfig, "TOOLYARD_MCP_CONFIG") ?? defaults.servers),
    settings: resolve(flagOr(flags.config, "TOOLYARD_CONFIG") ?? defaults.settings),
    dataDir: resolve(flagOr(flags.dataDir, "TOOLYARD_DATA_DIR") ?? defaults.dataDir),
  };
}

/** Only a settings file that was named must exist. */
export function settingsOf(flags: FileFlags): ReturnType<typeof readSettings> {
  const required = flagOr(flags.config, "TOOLYARD_CONFIG") !== undefined;
  return readSettings(pathsOf(flags).settings, process.env, { required });
}
