import { WELL_KNOWN_SERVERS } from "@toolyard/config";
import { type RegistryEntry, summaryOf } from "./entry.ts";

export function bundledEntries(): RegistryEntry[] {
  return WELL_KNOWN_SERVERS.map(({ name, description, definition, requiredVariables = [] }) => ({
    id: name,
    name,
    description,
    source: "bundled",
    definition,
    summary: summaryOf(definition),
    variables: requiredVariables.map((variable) => ({ name: variable })),
  }));
}
