import { resolve } from "node:path";
import { messageOf } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { CLIENT_CONFIGS, type ClientConfig, entryFor, snippetOf, type Target } from "@toolyard/clients";
import { shellWord } from "@toolyard/config/basics";
import { bodyOf, type ClientFlags, gatewayUrlOf, withApi } from "../../../client/api-client.ts";
import { checkedToken } from "../../../client/credentials.ts";
import { readLogin } from "../../../client/login.ts";
import { baseUrlOf, GATEWAY_URL, mcpUrlOf } from "../../../options/gateway-url.ts";
import { flagOrEnv } from "../../../options/paths.ts";
import { UsageError } from "../../../output/exit.ts";
import { print, printStderr, table, warn } from "../../../output/print.ts";
import { fileOf, hasEntry, isInstalled, writeEntry } from "./config-file.ts";

const IDS = CLIENT_CONFIGS.map(({ id }) => id);
const OTHER_NAMES: Record<string, string> = { claude: "claude-code", code: "vscode" };

interface ConnectFlags extends ClientFlags {
  stdio?: boolean;
  print?: boolean;
  remove?: boolean;
}

export async function connect(name: string | undefined, flags: ConnectFlags): Promise<void> {
  if (flags.print && flags.remove) throw new UsageError("Give either --print or --remove.");
  if (name === undefined && (flags.print || flags.remove))
    throw new UsageError(`Name a client: ${IDS.join(", ")}.`);
  if (name === undefined) return listClients();
  const client = clientNamed(name);
  const file = fileOf(client);
  if (flags.remove)
    return print(
      (await writeEntry(client, undefined))
        ? `Removed Toolyard from ${file}.`
        : `Toolyard is not in ${file}.`,
    );

  const target = await targetOf(client, flags);
  const entry = entryFor(client, target);
  if (flags.print) {
    print(snippetOf(client, entry));
    return printStderr(`This goes in ${file}.`);
  }
  if (!isInstalled(client)) warn(`${client.title} does not seem to have run on this machine yet.`);
  print((await writeEntry(client, entry)) ? `Added Toolyard to ${file}.` : `Toolyard is already in ${file}.`);
  const signIn =
    "url" in target && !target.token ? ` ${client.signIn ?? "It will then ask you to sign in."}` : "";
  print(`Restart ${client.title} if it is running.${signIn}`);
}

function clientNamed(name: string): ClientConfig {
  const fold = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");
  const wanted = fold(Object.hasOwn(OTHER_NAMES, name) ? `${OTHER_NAMES[name]}` : name);
  const client = CLIENT_CONFIGS.find(({ id, title }) => [fold(id), fold(title)].includes(wanted));
  if (client) return client;
  throw new UsageError(
    `There is no client "${name}".${suggest(name, IDS)} The clients are ${IDS.join(", ")}.`,
  );
}

async function listClients(): Promise<void> {
  const found = CLIENT_CONFIGS.filter(isInstalled);
  if (found.length === 0) return print(`No AI client was found here. Toolyard knows ${IDS.join(", ")}.`);
  const stateOf = (client: ClientConfig): Promise<string> =>
    hasEntry(client).then((has) => (has ? "connected" : "not connected"), messageOf);
  const rows = await Promise.all(
    found.map(async (client) => [client.id, fileOf(client), await stateOf(client)]),
  );
  print(table([["CLIENT", "FILE", "TOOLYARD"], ...rows]));
  printStderr("\nTo connect one, run: toolyard connect CLIENT");
}

/** Only a token in `--token` is ever written. Without one, the client signs in or uses the command's sign-in. */
async function targetOf(client: ClientConfig, flags: ConnectFlags): Promise<Target> {
  const given = gatewayUrlOf(flags);
  if (given === undefined) {
    if (flags.token) throw new UsageError("A token needs its gateway. Give --url too.");
    return stdioCommand(localFileArgs(flags));
  }
  const [url, base] = [mcpUrlOf(given), baseUrlOf(given, GATEWAY_URL)];
  const token = flags.token === undefined ? undefined : await callOnlyToken(given, flags.token);
  if (client.remote && !flags.stdio) return { url, token };
  if (!token && readLogin()?.url !== base)
    warn(`This entry works once you have run: toolyard login ${shellWord(base)}`);
  return stdioCommand(["--url", url], token ? { TOOLYARD_TOKEN: token } : undefined);
}

async function callOnlyToken(url: string, pasted: string): Promise<string> {
  const token = checkedToken(pasted);
  const { scopes } = await withApi({ url, token }, (api) => bodyOf(api.me.$get()));
  if (scopes.join() === "call") return token;
  throw new UsageError(
    `This token has the scopes ${scopes.join(", ")}, and an AI client must have "call" alone. Leave --token out, or make one with "toolyard token create".`,
  );
}

/** Desktop apps do not have the shell's PATH, so the paths are whole. */
function stdioCommand(args: string[], env?: Record<string, string>): Target {
  return { command: process.execPath, args: [resolve(process.argv[1] ?? ""), "stdio", ...args], env };
}

/** The client starts the command with another environment, and in another folder. */
function localFileArgs({ mcpConfig, config, dataDir }: ConnectFlags): string[] {
  const paths = {
    "--mcp-config": flagOrEnv(mcpConfig, "TOOLYARD_MCP_CONFIG"),
    "--config": flagOrEnv(config, "TOOLYARD_CONFIG"),
    "--data-dir": flagOrEnv(dataDir, "TOOLYARD_DATA_DIR"),
  };
  return Object.entries(paths).flatMap(([flag, path]) => (path ? [flag, resolve(path)] : []));
}
