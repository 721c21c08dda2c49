import { objectOf, stringOf } from "@toolyard/base";
import { type Env, readVariable } from "../../environment/env.ts";
import { replaceReferences } from "../../environment/references.ts";
import { type Entry, isShellScript, mapTexts, type TextPath, textsOf } from "../entry-texts.ts";
import { BARE_VARIABLE, braceEnvVariables } from "../spellings/respell-entry.ts";
import type { ClientId } from "./identify-client.ts";

/** Text in which no `$` is taken for the start of a variable. */
export function literal(text: string): string {
  return text.replace(/\$(?=\{)|(?<=^|[\s=])\$(?=[A-Z_])/g, () => "${$}");
}

/** Writes the variables that a client would fill in as `${NAME}`. `env` is the environment of its user. */
export function adaptVariables(entry: Entry, client: ClientId | undefined, env: Env): Entry {
  const own = objectOf(entry.env);
  const isBridge = textsOf(entry).some(({ text, path }) => path[0] !== "env" && /\bmcp-remote\b/.test(text));
  const isSet = (name: string): boolean => readVariable(env, name) !== undefined;

  function adapt(text: string, path: TextPath): string {
    const isScript = isShellScript(entry, path);
    const braced = braceEnvVariables(text);
    // A shell and mcp-remote fill in the entry's own variables themselves, which keeps them off the command line.
    if (path[0] === "args" && (isScript || isBridge)) {
      const escaped = replaceReferences(braced, "braced", ({ name, source }) =>
        Object.hasOwn(own, name) && source.startsWith(`\${${name}`) ? literal(source) : source,
      );
      if (escaped !== braced) return escaped;
    }
    const bare = isScript ? braced : braced.replace(BARE_VARIABLE, "${$1}");
    if (client === "vscode" && path[0] === "args") return bare.replace(/^~(?=$|[/\\])/, "${userHome}");
    if (client !== "gemini") return bare;
    // Gemini CLI fills in any $name that is set, wherever it stands, and leaves the others as typed.
    return bare.replace(/\$([A-Za-z_]\w*)/g, (source, name: string) => {
      const isVariable = isSet(name) || (!isScript && /^[A-Z][A-Z0-9]*_[A-Z0-9_]+$/.test(name));
      return isVariable || stringOf(own[path[1] ?? ""]) === source ? `\${${name}}` : source;
    });
  }
  return mapTexts(entry, adapt);
}
