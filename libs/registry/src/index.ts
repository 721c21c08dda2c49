export { bundledEntries } from "./bundled.ts";
export { type Definition, type RegistryEntry, serverIdOf, summaryOf } from "./entry.ts";
export { type Found, findServers, MAX_QUERY_LENGTH } from "./find-servers.ts";
export { npmEntry } from "./npm-entry.ts";
