import { errorAt, type Finding, quotePath, warningAt } from "../errors/problem.ts";
import { type Definition, URL_KEYS } from "../schema/server-schema.ts";

interface Rule {
  keys?: string[];
  pattern: RegExp;
  report: typeof errorAt;
  message: string;
}

const RULES: readonly Rule[] = [
  {
    pattern: /\$\{input:/,
    report: errorAt,
    message:
      "uses ${input:…}, but Toolyard cannot prompt; write ${NAME} and set NAME in Toolyard's environment",
  },
  {
    pattern: /\$\{(?:file|command|config|secrets?|workspaceFolder):(?!-)/,
    report: errorAt,
    message:
      "uses an editor's variable, such as ${file:…} or ${config:…}; write ${NAME} and set NAME in Toolyard's environment",
  },
  {
    keys: ["command", "args", "cwd", "envFile", "sandbox", ...URL_KEYS],
    pattern: /\$\{user:(?!-)/,
    report: errorAt,
    message: 'uses ${user:…}, which works only in "env" and "headers"',
  },
  {
    keys: ["headers", ...URL_KEYS],
    pattern: /\$\{(?:env:)?TOOLYARD_USER_DIR\b/,
    report: errorAt,
    message: 'uses ${TOOLYARD_USER_DIR}, which is only for a server that is run by "command"',
  },
  {
    pattern: /\$\{user:(?!-|[A-Za-z_]\w*(?:\}|:-))/,
    report: errorAt,
    message: "names a secret wrongly; write ${user:NAME}, with letters, digits and _",
  },
  {
    pattern: /\$\{(?:env:|user:)?\w+:-[^}$]*\$\{/,
    report: errorAt,
    message: "has a variable inside a default; write the default as plain text, as in ${NAME:-text}",
  },
  {
    // "C:\temp\new" is valid JSON, for a path with a tab and a line break in it.
    pattern: /(?:^|=)(?:[A-Za-z]:|\.\.?)[\b\f\n\r\t]|^[A-Za-z]:\\.*[\b\f\n\r\t]/,
    report: errorAt,
    message: "looks like a Windows path with single backslashes; write each as \\\\ or /",
  },
  {
    keys: ["headers", ...URL_KEYS],
    pattern: /(?:^|[\s=])\$[A-Z_][A-Z0-9_]*(?![a-z])\b/,
    report: warningAt,
    message: "has a bare $NAME, which is sent as typed; for a variable, write ${NAME}",
  },
  {
    keys: ["command", "cwd", "envFile"],
    pattern: /^(?:~|\$[A-Z_][A-Z0-9_]*)(?:$|[/\\])/,
    report: warningAt,
    message: "starts with ~ or a bare $NAME, which stays as typed here; write ${HOME} or ${NAME}",
  },
];

/** Finds text that means something to another host or a shell, and would be misread here. */
export function checkValues(definition: Definition): Finding[] {
  return textsOf(definition).flatMap(({ path, text }) => {
    const rules = RULES.filter(({ keys }) => !keys || keys.includes(String(path[0])));
    const broken = rules.filter(({ pattern }) => pattern.test(text));
    return broken.map(({ report, message }) => report(path, `${quotePath(path)} ${message}`));
  });
}

function textsOf(definition: Definition): { path: PropertyKey[]; text: string }[] {
  const singleKeys = ["command", "cwd", "envFile", ...URL_KEYS] as const;
  const rules = typeof definition.sandbox === "object" ? definition.sandbox : {};
  const values = [
    ...(["read", "write"] as const).flatMap((access) =>
      (rules[access] ?? []).map((value, index) => ({ path: ["sandbox", access, index], value })),
    ),
    ...singleKeys.map((key) => ({ path: [key], value: definition[key] })),
    ...(definition.args ?? []).map((value, index) => ({ path: ["args", index], value })),
    ...Object.entries(definition.env ?? {}).map(([name, value]) => ({ path: ["env", name], value })),
    ...Object.entries(definition.headers ?? {}).map(([name, value]) => ({ path: ["headers", name], value })),
  ];
  return values.flatMap(({ path, value }) => (typeof value === "string" ? [{ path, text: value }] : []));
}
