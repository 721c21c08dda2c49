import type { Inputs } from "./inputs.ts";
import { isRunnerVariable } from "./runner-variables.ts";
import type { Argument, Package } from "./server-json.ts";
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

const TAKES_VALUE = /^(?:-[evp]|--(?:env|volume|mount|publish|python))$/;

interface RunnerOptions {
  /** The words between the runner and the package's name. */
  options: string[];
  /** Variables for a container, whose values would be visible to every process if they were among the words. */
  env: Record<string, string>;
  /** The arguments after the package's name, in an entry that spells out its whole command. */
  trailing: Argument[];
}

export function runnerOptions(runner: Runner, pkg: Package, inputs: Inputs): RunnerOptions {
  const all = withValuesJoined(pkg.runtimeArguments);
  const end = all.findIndex((argument) => namesPackage(argument, runner, pkg));
  const leading = end < 0 ? all : all.slice(0, end);
  const found: RunnerOptions = { options: [], env: {}, trailing: end < 0 ? [] : all.slice(end + 1) };
  // A container on stdio publishes a port for a sign-in of its own. Only one could have the port, and each
  // conversation has its own container, so the port is left out and the token that replaces the sign-in is needed.
  const hasSignIn = runner === "docker" && leading.some(isLoopbackPort);

  for (const [position, argument] of leading.entries()) {
    const first = argument.type === "named" ? argument.name : argument.value;
    if (IMPLIED[runner].includes(first ?? "") || (hasSignIn && isLoopbackPort(argument))) continue;
    const isEnv = runner === "docker" && argument.type === "named" && /^(?:-e|--env)$/.test(argument.name);
    // A variable that the package declares gets its `-e` when it gets a value.
    if (isEnv && pkg.environmentVariables.some(({ name }) => name === argument.value)) continue;
    const isToken = isEnv && hasSignIn && Object.values(argument.variables ?? {}).some((one) => one.isSecret);
    const words = inputs.wordsOf(isToken ? { ...argument, isRequired: true } : argument, position);
    if (words.length === 0) continue;
    requireAllowed(runner, words);
    const [, name, value = ""] = (isEnv && /^(\w+)=(.*\$\{.*)$/.exec(words[1] ?? "")) || [];
    if (name && !isRunnerVariable(name)) found.env[name] = value;
    else found.options.push(...words);
  }
  return found;
}

function requireAllowed(runner: Runner, words: string[]): void {
  const isOption = words.length === 2 && /^-[\w-]+$/.test(words[0] ?? "");
  if (isOption && ALLOWED[runner].some((form) => form.test(words.join(" ")))) return;
  throw new UnusableError(
    `it gives ${runner} an argument that is not allowed (${words.join(" ").slice(0, 80)})`,
  );
}

/** Many entries write `-e NAME` as an option with no value, and then a positional argument. */
function withValuesJoined(list: Argument[]): Argument[] {
  const joined: Argument[] = [];
  for (const argument of list) {
    const last = joined.at(-1);
    const isOpen = last?.type === "named" && TAKES_VALUE.test(last.name) && !last.value && !last.default;
    if (isOpen && argument.type === "positional" && argument.value)
      joined.splice(-1, 1, { ...argument, type: "named", name: last.name });
    else joined.push(argument);
  }
  return joined;
}

/** Whatever version the argument has, the one that runs is the package's. */
function namesPackage(
  { type, value }: Argument,
  runner: Runner,
  { identifier, registryBaseUrl }: Package,
): boolean {
  const bare = (text: string): string =>
    runner === "docker"
      ? text.replace(/^docker\.io\/|[:@][^/]*$/g, "")
      : text.replace(/(?<=.)(?:@|==)[\w.+-]+$/, "");
  const names = [identifier, `${URL.parse(registryBaseUrl ?? "")?.host}/${identifier}`];
  return type === "positional" && names.map(bare).includes(bare(value ?? ""));
}

function isLoopbackPort(argument: Argument): boolean {
  const isPublish = argument.type === "named" && /^(?:-p|--publish)$/.test(argument.name);
  return isPublish && /^127\.0\.0\.1:\d+:\d+$/.test(argument.value ?? "");
}
