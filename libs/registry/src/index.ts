export { bundledEntries } from "./bundled.ts";
export { type Definition, type RegistryEntry, serverIdOf, summaryOf } from "./entry.ts";
export { findBundled, findServers, MAX_QUERY_LENGTH, type RegistrySearchResult } from "./find-servers.ts";
export { npmEntry } from "./npm-entry.ts";
