import { dirname } from "node:path";
import { defaultPaths, keyVariablesIn, type Settings } from "@toolyard/config";
import type { GatewayOptions } from "@toolyard/gateway";
import { type FileFlags, pathsOf } from "./paths.ts";

/** Toolyard's config, data and secret files: those in use, and those that another Toolyard of this user would use. */
export function ownPathsOf(flags: FileFlags, settings: Settings): GatewayOptions["ownPaths"] {
  const [defaults, chosen] = [defaultPaths(process.env), pathsOf(flags)];
  const keyFiles = keyVariablesIn(settings).map((name) => `${name}_FILE`);
  const secretFiles = Object.entries(process.env)
    .filter(([name]) => /^TOOLYARD_.*_FILE$|_API_KEY_FILE$/.test(name) || keyFiles.includes(name))
    .map(([, file]) => file);
  const configFiles = [defaults, chosen].flatMap((paths) => [paths.servers, paths.settings]);
  const files = [...configFiles, settings.guardian.policyPath, ...secretFiles];
  return {
    ownFolders: [dirname(defaults.settings), defaults.dataDir, chosen.dataDir],
    ownFiles: files.flatMap((path) => path || []),
  };
}
