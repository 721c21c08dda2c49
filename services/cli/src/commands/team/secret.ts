import { text } from "node:stream/consumers";
import { personalSecretsOf, readServers } from "@toolyard/config";
import { bodyOf, type ClientFlags, gatewayUrlOf, nameParam, withApi } from "../../client/api-client.ts";
import { warnOfLocalChange } from "../../client/local-change.ts";
import { pathsOf } from "../../options/paths.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, table } from "../../output/print.ts";

export async function set(name: string, given: string | undefined, flags: ClientFlags): Promise<void> {
  // An error must not quote what may be the secret.
  if (name.includes("="))
    throw new UsageError("Give the name alone. The value is asked for, or read from standard input.");
  const value = (given ?? (await ask(name))).trim();
  if (value === "") throw new UsageError("The value is empty.");
  await withApi(flags, (api) => api.secrets[":name"].$put({ ...nameParam(name), json: { value } }));
  print(`Set your ${name}.`);
  if (gatewayUrlOf(flags) === undefined && !(await isAskedFor(name, flags)))
    warnOfLocalChange(`no server asks for ${name}`);
}

export async function list(flags: ClientFlags): Promise<void> {
  const { secrets } = await withApi(flags, (api) => bodyOf(api.secrets.$get()));
  if (flags.json) return printJson({ secrets });
  if (secrets.length === 0) return print('No secrets. Set one with "toolyard secret set".');
  print(table([["NAME", "SET"], ...secrets.map(({ name, setAt }) => [name, setAt])]));
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.secrets[":name"].$delete(nameParam(name)));
  print(`Removed your ${name}.`);
}

async function ask(name: string): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  return (await import("../../output/prompts.ts")).askForSecret(`Your ${name}`);
}

async function isAskedFor(name: string, flags: ClientFlags): Promise<boolean> {
  const { entries = [] } = (await readServers(pathsOf(flags).servers)) ?? {};
  return entries.some(({ config }) => config && personalSecretsOf(config).some((one) => one.name === name));
}
