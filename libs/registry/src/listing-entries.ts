import { ConfigError, parseServer } from "@toolyard/config";
import { ZodError } from "zod";
import { type Definition, type LeftOut, type RegistryEntry, summaryOf, type Variable } from "./entry.ts";
import { Inputs } from "./inputs.ts";
import { packageDefinition } from "./package-definition.ts";
import { remoteDefinition } from "./remote-definition.ts";
import { type Listing, packageSchema, remoteSchema } from "./server-json.ts";
import { suggestName } from "./suggest-name.ts";
import { Unusable } from "./unusable.ts";

const PREFERENCE = ["npx", "uvx", "docker", "remote", "sse"];
const MAX_WAYS = 8;

interface Way {
  kind: string;
  definition: Definition;
  variables: Variable[];
}

/** An entry for each way to run a server, the preferred one first, or else why there is none. */
export function entriesOf({ server }: Listing, isDeprecated: boolean): RegistryEntry[] | LeftOut {
  const { name: id, packages, remotes } = server;
  const tried = [
    ...packages
      .slice(0, MAX_WAYS)
      .map((raw) => attempt(id, (inputs) => packageDefinition(packageSchema.parse(raw), inputs))),
    ...remotes
      .slice(0, MAX_WAYS)
      .map((raw) => attempt(id, (inputs) => remoteDefinition(remoteSchema.parse(raw), inputs))),
  ];
  const ways = tried.filter((way) => typeof way !== "string");
  if (ways.length === 0) return { id, reason: [...new Set(tried)].join("; ") || "it has no package or URL" };

  ways.sort((one, other) => PREFERENCE.indexOf(one.kind) - PREFERENCE.indexOf(other.kind));
  return ways.map(({ kind, definition, variables }, position) => {
    const earlier = ways.slice(0, position).filter((way) => way.kind === kind).length;
    return {
      id: position === 0 ? id : `${id}#${kind}${earlier > 0 ? earlier + 1 : ""}`,
      name: suggestName(id),
      description: (isDeprecated ? "(deprecated) " : "") + server.description,
      source: "registry",
      definition,
      summary: summaryOf(definition),
      variables,
    };
  });
}

/** The way, or the reason that it cannot be used. */
function attempt(id: string, define: (inputs: Inputs) => Definition): Way | string {
  const inputs = new Inputs(id);
  try {
    const definition = define(inputs);
    parseServer(id, definition);
    const kind = "command" in definition ? definition.command : (definition.type ?? "remote");
    return { kind, definition, variables: inputs.variables };
  } catch (error) {
    if (error instanceof Unusable) return error.message;
    if (error instanceof ZodError) return "it does not follow the registry's format";
    if (error instanceof ConfigError) return "it would not be valid in mcp.json";
    throw error;
  }
}
