import { ConfigError, parseServer } from "@toolyard/config";
import { ZodError } from "zod";
import { type Definition, type RegistryEntry, type SkippedServer, summaryOf } from "./entry.ts";
import { Inputs } from "./inputs.ts";
import { packageDefinition } from "./package-definition.ts";
import { remoteDefinition } from "./remote-definition.ts";
import { type Listing, packageSchema, remoteSchema } from "./server-json.ts";
import { suggestName } from "./suggest-name.ts";
import { UnusableError } from "./unusable-error.ts";

const PREFERENCE = ["npx", "uvx", "docker", "remote", "sse"];
const MAX_OPTIONS = 8;

type RunOption = Pick<RegistryEntry, "definition" | "variables"> & { kind: string };

/** An entry for each way to run a server, the preferred one first, or else why there is none. */
export function entriesOf({ server }: Listing, isDeprecated: boolean): RegistryEntry[] | SkippedServer {
  const { name: id, packages, remotes } = server;
  const results = [
    ...packages
      .slice(0, MAX_OPTIONS)
      .map((raw) => tryRunOption(id, (inputs) => packageDefinition(packageSchema.parse(raw), inputs))),
    ...remotes
      .slice(0, MAX_OPTIONS)
      .map((raw) => tryRunOption(id, (inputs) => remoteDefinition(remoteSchema.parse(raw), inputs))),
  ];
  const options = results.filter((option) => typeof option !== "string");
  if (options.length === 0)
    return { id, reason: [...new Set(results)].join("; ") || "it has no package or URL" };

  options.sort((one, other) => PREFERENCE.indexOf(one.kind) - PREFERENCE.indexOf(other.kind));
  return options.map(({ kind, definition, variables }, position) => {
    const earlier = options.slice(0, position).filter((option) => option.kind === kind).length;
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

/** Returns one way to run the server, or the reason that it cannot be used. */
function tryRunOption(id: string, define: (inputs: Inputs) => Definition): RunOption | string {
  const inputs = new Inputs(id);
  try {
    const definition = define(inputs);
    parseServer(id, definition);
    const kind = "command" in definition ? definition.command : (definition.type ?? "remote");
    return { kind, definition, variables: inputs.variables };
  } catch (error) {
    if (error instanceof UnusableError) return error.message;
    if (error instanceof ZodError) return "it does not follow the registry's format";
    if (error instanceof ConfigError) return "it would not be valid in mcp.json";
    throw error;
  }
}
