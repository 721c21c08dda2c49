import type { Settings } from "@toolyard/config";
import { baseUrlOf } from "../options/gateway-url.ts";
import { flagOrEnv } from "../options/paths.ts";
import { portOf } from "./lifecycle.ts";

export interface AddressFlags {
  host?: string;
  port?: string;
  publicUrl?: string;
  allowedHost?: string[];
}

/** Where the gateway listens and is reached: by its flags, else the environment, else the settings. */
export function addressOf(flags: AddressFlags, file: Settings["serve"]): Settings["serve"] {
  const publicUrl = flagOrEnv(flags.publicUrl, "TOOLYARD_PUBLIC_URL") ?? file.publicUrl;
  const allowed = flagOrEnv(flags.allowedHost?.join(","), "TOOLYARD_ALLOWED_HOSTS");
  return {
    // Node takes an empty host to mean every interface.
    host: flagOrEnv(flags.host, "TOOLYARD_HOST") || file.host,
    port: portOf(flagOrEnv(flags.port, "TOOLYARD_PORT"), "TOOLYARD_PORT") ?? file.port,
    publicUrl: publicUrl === undefined ? undefined : baseUrlOf(publicUrl, "The public URL"),
    allowedHosts: allowed?.split(/[\s,]+/).filter(Boolean) ?? file.allowedHosts,
  };
}
