import type { Settings } from "@toolyard/config";
import { baseUrlOf } from "./gateway-url.ts";
import { flagOr } from "./paths.ts";
import { portOf } from "./service-life.ts";

export interface AddressFlags {
  host?: string;
  port?: string;
  publicUrl?: string;
  allowedHost?: string[];
}

/** Where the gateway listens and is reached: by its flags, else the environment, else the settings. */
export function addressOf(flags: AddressFlags, file: Settings["serve"]): Settings["serve"] {
  const publicUrl = flagOr(flags.publicUrl, "TOOLYARD_PUBLIC_URL") ?? file.publicUrl;
  const allowed = flagOr(flags.allowedHost?.join(","), "TOOLYARD_ALLOWED_HOSTS");
  return {
    // Node takes an empty host to mean every interface.
    host: flagOr(flags.host, "TOOLYARD_HOST") || file.host,
    port: portOf(flagOr(flags.port, "TOOLYARD_PORT"), "TOOLYARD_PORT") ?? file.port,
    publicUrl: publicUrl === undefined ? undefined : baseUrlOf(publicUrl, "The public URL"),
    allowedHosts: allowed?.split(/[\s,]+/).filter(Boolean) ?? file.allowedHosts,
  };
}
