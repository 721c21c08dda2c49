export { CLIENT_CONFIGS, type ClientConfig, type Entry, type Machine, type Target } from "./configs.ts";
export { OTHER_CLIENT_FILES } from "./other-files.ts";
export { entryFor, SERVER_NAME, snippetOf, tomlLinesOf } from "./snippets.ts";
export { traitsOf } from "./traits.ts";
