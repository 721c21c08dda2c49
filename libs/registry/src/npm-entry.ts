import { type RegistryEntry, summaryOf } from "./entry.ts";
import { isPlain } from "./package-names.ts";
import { suggestName } from "./suggest-name.ts";

/** For `@scope/name`, `@scope/name@version` or `name@version`. A bare word is a search, not a package. */
export function npmEntry(text: string): Omit<RegistryEntry, "source"> | undefined {
  const [, name = "", version] = /^(@?[^@]+)(?:@(.+))?$/.exec(text) ?? [];
  if (!text.includes("@") || !isPlain("npm", name)) return undefined;
  if (version !== undefined && !isPlain("version", version)) return undefined;
  const definition = { command: "npx", args: ["-y", text] };
  return {
    id: text,
    name: suggestName(name),
    description: "An npm package",
    definition,
    summary: summaryOf(definition),
    variables: [],
  };
}
