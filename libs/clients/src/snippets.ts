import type { ClientConfig, Entry, Target } from "./configs.ts";

/** The gateway's name in a client's config. The short names of tools leave room for this one. */
export const SERVER_NAME = "toolyard";

/** A client that takes only commands reaches a URL through `toolyard stdio`. */
export function entryFor(client: ClientConfig, target: Target): Entry {
  // The round trip drops the keys that have no value.
  return JSON.parse(JSON.stringify({ ...transportOf(client, target), ...client.settings }));
}

function transportOf({ remote, local }: ClientConfig, target: Target): Entry {
  if ("command" in target) return local(target);
  const { url, token } = target;
  if (remote) return remote(url, token ? { Authorization: `Bearer ${token}` } : undefined);
  return local({
    command: "toolyard",
    args: ["stdio", "--url", url],
    env: token ? { TOOLYARD_TOKEN: token } : undefined,
  });
}

/** The entry as it stands in the client's file. */
export function snippetOf({ isToml, key }: ClientConfig, entry: Entry): string {
  if (isToml) return [`[${key}.${SERVER_NAME}]`, ...tomlLinesOf(entry)].join("\n");
  return JSON.stringify({ [key]: { [SERVER_NAME]: entry } }, null, 2);
}

export function tomlLinesOf(entry: Entry): string[] {
  return Object.entries(entry).map(
    ([key, value]) => `${/^[\w-]+$/.test(key) ? key : tomlOf(key)} = ${tomlOf(value)}`,
  );
}

/** TOML writes text, numbers and booleans as JSON does. */
function tomlOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlOf).join(", ")}]`;
  return value instanceof Object ? `{ ${tomlLinesOf({ ...value }).join(", ")} }` : JSON.stringify(value);
}
