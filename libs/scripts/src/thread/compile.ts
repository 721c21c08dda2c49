import { transform } from "sucrase";

/** The name under which the script's lines appear in stacks. */
export const FILE_NAME = "script.js";

const FENCED = /^(\s*)```\w*[ \t]*(\r?\n.*)```\s*$/s;
const FRAME = /script\.js:(\d+)/;

/** Makes the body of a function into an expression, with its types removed and each line where it was. */
export function compile(code: string): string {
  // Models wrap code in a Markdown fence, and a file may start with a byte order mark or a #! line.
  const body = code.replace(FENCED, "$1$2").replace(/^\ufeff?(?:#!.*)?/, "");
  const options = { transforms: ["typescript" as const], disableESTransforms: true, keepUnusedImports: true };
  return transform(`(async function () {${body}\n})`, options).code;
}

/** The innermost line of the script in a stack. */
export function lineIn(stack: unknown): number | undefined {
  const [, line] = FRAME.exec(String(stack)) ?? [];
  return line === undefined ? undefined : Number(line);
}
