import type { Inputs } from "./inputs.ts";
import type { Argument } from "./server-json.ts";
import { UnusableError } from "./unusable-error.ts";

export type Runner = "npx" | "uvx" | "docker";

/** Words that Toolyard writes itself. */
const IMPLIED: Record<Runner, string[]> = {
  npx: ["-y", "--yes"],
  uvx: [],
  docker: ["run", "-i", "--interactive", "--rm"],
};

/**
 * Any other option could run something else than the package that is shown (`--package`, `--from`),
 * or open the machine to a container (`--privileged`). What is mounted is the operator's choice.
 */
const ALLOWED: Record<Runner, RegExp[]> = {
  npx: [],
  uvx: [/^--python \d[\d.]*$/],
  docker: [
    /^(?:-e|--env) [A-Za-z_]\w*=/,
    /^(?:-v|--volume) \$\{\w+\}:[^:]+(?::r[ow])?$/,
    /^--mount type=bind,(?:src|source)=\$\{\w+\},(?:dst|destination|target)=[^,]+(?:,(?:ro|readonly))?$/,
  ],
};

/** The options that go between the runner and the package's name. */
export function runnerOptions(runner: Runner, runtimeArguments: Argument[], inputs: Inputs): string[] {
  return runtimeArguments.flatMap((argument, position) => {
    const first = argument.type === "named" ? argument.name : argument.value;
    if (IMPLIED[runner].includes(first ?? "")) return [];
    const words = inputs.wordsOf(argument, position);
    if (words.length === 0) return [];
    const isOption = words.length === 2 && /^-[\w-]+$/.test(words[0] ?? "");
    if (isOption && ALLOWED[runner].some((form) => form.test(words.join(" ")))) return words;
    throw new UnusableError(
      `it gives ${runner} an argument that is not allowed (${words.join(" ").slice(0, 80)})`,
    );
  });
}
