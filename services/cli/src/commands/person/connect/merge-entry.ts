import { objectOf } from "@toolyard/base";
import type { Entry } from "@toolyard/clients";

/** These say where the gateway is and how to sign in to it, in one client or another. */
const REPLACED = ["type", "url", "httpUrl", "serverUrl", "oauth", "bearer_token_env_var", "command", "args"];
const ONLY_FOR_URLS = ["headers", "http_headers", "env_http_headers"];
const ONLY_FOR_COMMANDS = ["env", "environment", "env_vars", "cwd"];
const MAPS = [...ONLY_FOR_URLS, "env", "environment"];
/** An earlier token would come before a sign-in, and may be for another gateway. */
const CREDENTIAL = /^(authorization|TOOLYARD_TOKEN(_FILE)?)$/i;

/** The new entry with what its user added to the earlier one, such as filters, a timeout or a variable. */
export function mergeEntry(earlier: Entry, entry: Entry): Entry {
  const dropped = [...REPLACED, ...("command" in entry ? ONLY_FOR_URLS : ONLY_FOR_COMMANDS)];
  const kept = Object.entries(earlier).flatMap(([key, value]): Array<[string, unknown]> => {
    if (dropped.includes(key)) return [];
    if (!MAPS.includes(key)) return [[key, value]];
    const own = Object.entries(objectOf(value)).filter(([name]) => !CREDENTIAL.test(name));
    return own.length > 0 ? [[key, { ...Object.fromEntries(own), ...objectOf(entry[key]) }]] : [];
  });
  return { ...entry, ...Object.fromEntries(kept) };
}
