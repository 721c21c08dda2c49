import { wordsOf } from "./argument-words.ts";
import type { Definition } from "./entry.ts";
import type { Inputs } from "./inputs.ts";
import { packageWords } from "./package-words.ts";
import { type Runner, runnerOptions } from "./runner-options.ts";
import type { NamedInput, Package } from "./server-json.ts";
import { Unusable } from "./unusable.ts";

const RUNNERS = new Map<string, Runner>([
  ["npm", "npx"],
  ["pypi", "uvx"],
  ["oci", "docker"],
]);

/** With these, the command that is shown would fetch or run something else than it says. */
const STEERS_THE_RUNNER =
  /^(?:(?:path|home|env|shell|shellopts|ps4|ifs|browser|gconv_path|https?_proxy|all_proxy)$|bash|python(?!unbuffered$|ioencoding$|utf8$)|node_(?!env$)|git_(?:ssh|config|exec|proxy|askpass|ssl)|(?:npm_config|uv|pip|docker|xdg|ld|dyld|openssl|ssl_cert)_)/i;

export function packageDefinition(found: Package, inputs: Inputs): Definition {
  const runner = RUNNERS.get(found.registryType);
  if (!runner) throw new Unusable(`${found.registryType} packages are not supported`);
  if (found.transport.type !== "stdio") throw new Unusable("its package does not speak stdio");

  const env = environmentOf(found.environmentVariables, inputs);
  const names = Object.keys(env);
  const leading = {
    npx: ["-y"],
    uvx: [],
    docker: ["run", "-i", "--rm", ...names.flatMap((name) => ["-e", name])],
  };
  const args = [
    ...leading[runner],
    ...runnerOptions(runner, found.runtimeArguments, inputs),
    ...packageWords(runner, found),
    ...found.packageArguments.flatMap((argument, position) => wordsOf(argument, position, inputs)),
  ];
  return { command: runner, args, ...(names.length > 0 && { env }) };
}

function environmentOf(variables: NamedInput[], inputs: Inputs): Record<string, string> {
  const pairs = variables.flatMap((variable) => {
    const { name } = variable;
    const text = inputs.textOf(name, variable);
    if (text === undefined) return [];
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Unusable("a variable of its has an invalid name");
    if (STEERS_THE_RUNNER.test(name)) throw new Unusable(`it sets ${name}, which can change what is run`);
    return [[name, text] as const];
  });
  return Object.fromEntries(pairs);
}
