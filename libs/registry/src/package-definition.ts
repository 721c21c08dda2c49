import type { Definition } from "./entry.ts";
import type { Inputs } from "./inputs.ts";
import { packageWords } from "./package-words.ts";
import { type Runner, runnerOptions } from "./runner-options.ts";
import { isRunnerVariable } from "./runner-variables.ts";
import type { NamedInput, Package } from "./server-json.ts";
import { UnusableError } from "./unusable-error.ts";

const RUNNERS = new Map<string, Runner>([
  ["npm", "npx"],
  ["pypi", "uvx"],
  ["oci", "docker"],
]);

/** The registry's publishing tool writes this sample into a new server.json, and some publishers leave it in. */
const SAMPLE_VARIABLE = "YOUR_API_KEY";

export function packageDefinition(pkg: Package, inputs: Inputs): Definition {
  const runner = RUNNERS.get(pkg.registryType);
  if (!runner) throw new UnusableError(`${pkg.registryType} packages are not supported`);
  if (pkg.transport.type !== "stdio") throw new UnusableError("its package does not speak stdio");

  const declared = environmentOf(pkg.environmentVariables, inputs);
  const { options, trailing, env: fromOptions } = runnerOptions(runner, pkg, inputs);
  const env = { ...declared, ...fromOptions };
  const names = Object.keys(env);
  const leading = {
    npx: ["-y"],
    uvx: [],
    docker: ["run", "-i", "--rm", ...names.flatMap((name) => ["-e", name])],
  };
  const args = [
    ...leading[runner],
    ...options,
    ...packageWords(runner, pkg),
    ...[...trailing, ...pkg.packageArguments].flatMap((argument, position) =>
      inputs.wordsOf(argument, position),
    ),
  ];
  return { command: runner, args, ...(names.length > 0 && { env }) };
}

function environmentOf(variables: NamedInput[], inputs: Inputs): Record<string, string> {
  const pairs = variables.flatMap((variable) => {
    const { name } = variable;
    if (name === SAMPLE_VARIABLE) return [];
    const text = inputs.textOf(name, variable);
    if (text === undefined) return [];
    if (!/^[A-Za-z_][\w-]*$/.test(name)) throw new UnusableError("a variable of its has an invalid name");
    if (isRunnerVariable(name)) throw new UnusableError(`it sets ${name}, which can change what is run`);
    return [[name, text] as const];
  });
  return Object.fromEntries(pairs);
}
