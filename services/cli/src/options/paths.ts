import { resolve } from "node:path";
import { defaultPaths } from "@toolyard/config/basics";

export interface FileFlags {
  mcpConfig?: string;
  config?: string;
  dataDir?: string;
}

/** A flag beats the environment. A variable that is set to nothing counts as unset. */
export function flagOrEnv(flag: string | undefined, variable: string): string | undefined {
  return flag ?? (process.env[variable] || undefined);
}

export function pathsOf(flags: FileFlags): { servers: string; settings: string; dataDir: string } {
  const defaults = defaultPaths(process.env);
  return {
    servers: resolve(flagOrEnv(flags.mcpConfig, "TOOLYARD_MCP_CONFIG") ?? defaults.servers),
    settings: resolve(flagOrEnv(flags.config, "TOOLYARD_CONFIG") ?? defaults.settings),
    dataDir: resolve(flagOrEnv(flags.dataDir, "TOOLYARD_DATA_DIR") ?? defaults.dataDir),
  };
}
