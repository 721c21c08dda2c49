import type { Definition } from "./entry.ts";
import type { Inputs } from "./inputs.ts";
import { packageWords } from "./package-words.ts";
import { type Runner, runnerOptions } from "./runner-options.ts";
import type { NamedInput, Package } from "./server-json.ts";
import { UnusableError } from "./unusable-error.ts";

const RUNNERS = new Map<string, Runner>([
  ["npm", "npx"],
  ["pypi", "uvx"],
  ["oci", "docker"],
]);

/** These variables could make the runner fetch or run something other than the command that is shown. */
const RUNNER_VARIABLES =
  /^(?:(?:path|home|env|shell|shellopts|ps4|ifs|browser|gconv_path|https?_proxy|all_proxy)$|bash|python(?!unbuffered$|ioencoding$|utf8$)|node_(?!env$)|git_(?:ssh|config|exec|proxy|askpass|ssl)|(?:npm_config|uv|pip|docker|xdg|ld|dyld|openssl|ssl_cert)_)/i;

export function packageDefinition(pkg: Package, inputs: Inputs): Definition {
  const runner = RUNNERS.get(pkg.registryType);
  if (!runner) throw new UnusableError(`${pkg.registryType} packages are not supported`);
  if (pkg.transport.type !== "stdio") throw new UnusableError("its package does not speak stdio");

  const env = environmentOf(pkg.environmentVariables, inputs);
  const names = Object.keys(env);
  const leading = {
    npx: ["-y"],
    uvx: [],
    docker: ["run", "-i", "--rm", ...names.flatMap((name) => ["-e", name])],
  };
  const args = [
    ...leading[runner],
    ...runnerOptions(runner, pkg.runtimeArguments, inputs),
    ...packageWords(runner, pkg),
    ...pkg.packageArguments.flatMap((argument, position) => inputs.wordsOf(argument, position)),
  ];
  return { command: runner, args, ...(names.length > 0 && { env }) };
}

function environmentOf(variables: NamedInput[], inputs: Inputs): Record<string, string> {
  const pairs = variables.flatMap((variable) => {
    const { name } = variable;
    const text = inputs.textOf(name, variable);
    if (text === undefined) return [];
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new UnusableError("a variable of its has an invalid name");
    if (RUNNER_VARIABLES.test(name)) throw new UnusableError(`it sets ${name}, which can change what is run`);
    return [[name, text] as const];
  });
  return Object.fromEntries(pairs);
}
