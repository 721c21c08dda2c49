import { withoutReferences } from "../environment/references.ts";
import { doubtAt, errorAt, type Finding, quotePath } from "../errors/problem.ts";
import { type Definition, URL_KEYS } from "../schema/server-schema.ts";
import { isShellScript, textsOf } from "./entry-texts.ts";

interface Rule {
  keys?: string[];
  pattern: RegExp;
  message: string;
}

const USE_VARIABLE = "write ${NAME} and set NAME in Toolyard's environment";

const RULES: readonly Rule[] = [
  {
    pattern: /\$\{input:/,
    message: `uses \${input:…}, which only an import can ask for; use "toolyard mcp import", or ${USE_VARIABLE}`,
  },
  {
    pattern: /\$\{(?:file|command|config|secrets?|workspaceFolder):(?!-)/,
    message: `uses an editor's variable, such as \${file:…} or \${config:…}; ${USE_VARIABLE}`,
  },
  {
    keys: ["command", "args", "cwd", "envFile", "sandbox", "openapi", ...URL_KEYS],
    pattern: /\$\{user:(?!-)/,
    message: 'uses ${user:…}, which works only in "env", "headers" and "query"',
  },
  {
    keys: ["headers", "query", "openapi", ...URL_KEYS],
    pattern: /\$\{(?:env:)?TOOLYARD_USER_DIR\b/,
    message: 'uses ${TOOLYARD_USER_DIR}, which is only for a server that is run by "command"',
  },
  {
    pattern: /\$\{user:(?!-|[A-Za-z_]\w*(?:\}|:-))/,
    message: "names a secret wrongly; write ${user:NAME}, with letters, digits and _",
  },
  {
    pattern: /\$\{(?:env:|user:)?\w+:-[^}$]*\$\{/,
    message: "has a variable inside a default; write the default as plain text, as in ${NAME:-text}",
  },
  {
    // "C:\temp\new" is valid JSON, for a path with a tab and a line break in it.
    pattern: /(?:^|=)(?:[A-Za-z]:|\.\.?)[\b\f\n\r\t]|^[A-Za-z]:\\.*[\b\f\n\r\t]/,
    message: "looks like a Windows path with single backslashes; write each as \\\\ or /",
  },
];

const UNKNOWN_REFERENCE = `has a \${…} that Toolyard does not know; ${USE_VARIABLE}, or write \${$} for a $ that is meant as text`;

/** Another client's variable, as in `${cmd:…}`, `${{ secrets.KEY }}` or `${user_config.key}`. */
const CLIENT_VARIABLE = /\$\{(?:[a-z][\w-]*:(?![-=?+\d])|\{\s*secrets\.|user_config\.)/;

/** opencode's reference to a file's content. */
const FILE_REFERENCE = /(?:^|[\s=])\{file:/;

/** Finds text that means something to another host or a shell, and would be misread here. */
export function checkValues(definition: Definition): Finding[] {
  return textsOf(definition).flatMap(({ path, text }) => {
    const [key] = path;
    const about = (message: string): string => `${quotePath(path)} ${message}`;
    const broken = RULES.filter(({ keys, pattern }) => (keys?.includes(key) ?? true) && pattern.test(text));
    if (broken.length > 0) return broken.map(({ message }) => errorAt(path, about(message)));
    if (FILE_REFERENCE.test(text))
      return [errorAt(path, about(`uses {file:…}, which is not read; ${USE_VARIABLE}`))];

    const rest = withoutReferences(text, "braced");
    if (!rest.includes("${")) return [];
    if (isShellScript(definition, path) && !/\$\{[a-z]+: *[a-z]/.test(rest)) return [];
    // Only a program's arguments and variables can hold a template of the program's own.
    const mayBeMeant = (key === "args" || key === "env") && !CLIENT_VARIABLE.test(rest);
    return [(mayBeMeant ? doubtAt : errorAt)(path, about(UNKNOWN_REFERENCE))];
  });
}
