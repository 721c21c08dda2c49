import { objectOf } from "@toolyard/base";
import { type Expression, type Program, parse } from "acorn";
import { transform } from "sucrase";

/** The name under which the script's lines appear in stacks. */
export const FILE_NAME = "script.js";

const FENCED = /^(\s*)```\w*[ \t]*(\r?\n.*)```\s*$/s;
const FRAME = /script\.js:(\d+)/;
const AS_BODY = {
  ecmaVersion: "latest",
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
} as const;
/** The parameter by which the script gets the function that watches a promise for an unhandled rejection. */
const WATCH = "$toolyard$watch";

/** Makes the body of a function into an expression, with each line where it was. */
export function compile(code: string): string {
  // Models wrap code in a Markdown fence, and a file may start with a byte order mark or a #! line.
  const [source, { body }] = parseBody(code.replace(FENCED, "$1$2").replace(/^\ufeff?(?:#!.*)?/, ""));
  let [compiled, copied] = ["", 0];
  for (const statement of body) {
    if (statement.type !== "ExpressionStatement") continue;
    const text = source.slice(statement.start, statement.end).replace(/;$/, "");
    compiled +=
      source.slice(copied, statement.start) + rewrite(statement.expression, text, statement === body.at(-1));
    copied = statement.end;
  }
  return `(async function (${WATCH}) {${compiled}${source.slice(copied)}\n})`;
}

/** The innermost line of the script in a stack. */
export function lineIn(stack: unknown): number | undefined {
  const [, line] = FRAME.exec(String(stack)) ?? [];
  return line === undefined ? undefined : Number(line);
}

/** Some JavaScript, such as `a < b, c > (d)`, means something else in TypeScript, so JavaScript is tried first. */
function parseBody(code: string): [source: string, Program] {
  try {
    return [code, parse(code, AS_BODY)];
  } catch {
    try {
      const { code: source } = transform(code, {
        transforms: ["typescript"],
        disableESTransforms: true,
        keepUnusedImports: true,
      });
      return [source, parse(source, AS_BODY)];
    } catch (error) {
      const { message, loc } = objectOf(error);
      const reason = /'import' and 'export'/.test(String(message))
        ? "A script is the body of a function, with no import or export"
        : String(message).replace(/ \(\d+:\d+\)$/, "");
      throw Object.assign(new Error(`SyntaxError: ${reason}`), {
        stack: `${FILE_NAME}:${objectOf(loc).line}`,
      });
    }
  }
}

/** Models often wrap the body in a function of their own. If the script ends with one, or with a call of one, that gives its value. */
function rewrite(expression: Expression, text: string, isLast: boolean): string {
  const inner = expression.type === "AwaitExpression" ? expression.argument : expression;
  const callee = inner.type === "CallExpression" ? inner.callee : undefined;
  const isOwnCall =
    callee && (isFunction(callee) || (callee.type === "Identifier" && callee.name !== "call"));
  if (isLast && isFunction(expression)) return `return (${text})(args);`;
  if (isLast && isOwnCall) return `return (${text});`;
  return expression.type === "CallExpression" ? `${WATCH}((${text}));` : `${text};`;
}

function isFunction({ type }: { type: string }): boolean {
  return type === "ArrowFunctionExpression" || type === "FunctionExpression";
}
