// A command that needs only these does not load the schemas and the parsers.
export { defaultPaths, expandHome, homeFolder } from "./environment/default-paths.ts";
export type { Env } from "./environment/env.ts";
export { readSecret } from "./environment/read-secret.ts";
export { ConfigError } from "./errors/config-error.ts";
export { decodeText, readNamedFile, readText } from "./files/read-text.ts";
export { replaceFile } from "./files/replace-file.ts";
export { saveFile } from "./files/save-file.ts";
export { shellWord } from "./syntax/shell-word.ts";
