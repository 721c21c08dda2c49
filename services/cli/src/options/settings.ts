import { readSettings } from "@toolyard/config";
import { type FileFlags, flagOrEnv, pathsOf } from "./paths.ts";

/** The settings file must exist only if the user named it. */
export function settingsOf(flags: FileFlags): ReturnType<typeof readSettings> {
  const required = flagOrEnv(flags.config, "TOOLYARD_CONFIG") !== undefined;
  return readSettings(pathsOf(flags).settings, process.env, { required });
}
