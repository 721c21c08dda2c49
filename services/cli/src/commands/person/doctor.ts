import { existsSync } from "node:fs";
import { messageOf } from "@toolyard/base";
import { formatProblem, readServers, shellWord } from "@toolyard/config";
import type { ServerStatus } from "@toolyard/gateway";
import type { Check } from "@toolyard/gateway/features/diagnostics/index.ts";
import {
  type ApiClient,
  bodyOf,
  type ClientFlags,
  gatewayUrlOf,
  nameParam,
  withApi,
} from "../../client/api-client.ts";
import { localPublicUrlOf } from "../../client/local-gateway.ts";
import { isPlainHttp, readAdvertised } from "../../client/resource-metadata.ts";
import { baseUrlOf, GATEWAY_URL } from "../../options/gateway-url.ts";
import { pathsOf } from "../../options/paths.ts";
import { settingsOf } from "../../options/settings.ts";
import { ExitCode } from "../../output/exit.ts";
import { pluralise, print, printJson, rowsWith, table } from "../../output/print.ts";

const FIX_THE_FILE = "Correct the file, and run this again.";

export async function doctor(flags: ClientFlags): Promise<void> {
  const url = gatewayUrlOf(flags);
  const checks = await (url === undefined
    ? checkThisMachine(flags)
    : checkGateway(baseUrlOf(url, GATEWAY_URL), flags));
  if (checks.some(({ status }) => status === "failed")) process.exitCode = ExitCode.failed;
  if (flags.json) return printJson({ checks });
  const rows = checks.flatMap(({ name, status, detail, advice }) =>
    rowsWith([status, name], [...detail.trim().split("\n"), ...(advice ? [advice] : [])]),
  );
  print(table(rows));
}

async function checkThisMachine(flags: ClientFlags): Promise<Check[]> {
  const paths = pathsOf(flags);
  const files = [
    ...(await checkFile("settings", paths.settings, () => settingsOf(flags))),
    ...(await checkFile("servers file", paths.servers, () => readServers(paths.servers))),
  ];
  // The other checks need a gateway, which does not open with a file that cannot be read.
  if (files.some(({ status }) => status === "failed")) return files;
  const advice = `Check the folder ${paths.dataDir} and its secret.key.`;
  const inside = await withApi(flags, checkInside).catch((error) => [failed("store", error, advice)]);
  const publicUrl = localPublicUrlOf({ ...(await settingsOf(flags)), dataDir: paths.dataDir });
  const detail = "There is none, which is right if only this machine uses the gateway.";
  return [
    ...files,
    ...inside,
    publicUrl ? await checkPublicUrl(publicUrl) : { name: "public URL", status: "ok", detail },
  ];
}

async function checkGateway(base: string, flags: ClientFlags): Promise<Check[]> {
  const address = await checkPublicUrl(base);
  const advice = `If your token is the cause, run: toolyard login ${shellWord(base)}`;
  return [
    address,
    ...(await withApi(flags, checkInside).catch((error) => [failed("gateway", error, advice)])),
  ];
}

async function checkFile(
  name: string,
  path: string,
  read: () => Promise<{ problems: Parameters<typeof formatProblem>[0][] } | undefined>,
): Promise<Check[]> {
  try {
    // An error in one server's entry shows in that server's own check.
    const warnings = ((await read())?.problems ?? []).filter(({ severity }) => severity === "warning");
    if (warnings.length === 0)
      return [
        {
          name,
          status: "ok",
          detail: existsSync(path) ? path : `There is no ${path}, so the defaults apply.`,
        },
      ];
    return warnings.map((problem) => ({
      name,
      status: "warning",
      detail: formatProblem(problem),
      advice: FIX_THE_FILE,
    }));
  } catch (error) {
    return [failed(name, error, FIX_THE_FILE)];
  }
}

async function checkPublicUrl(base: string): Promise<Check> {
  const name = "public URL";
  try {
    const { url } = await readAdvertised(base);
    if (url !== base) {
      const detail = `The gateway at ${base} says that it is at ${url}, so clients will refuse to sign in.`;
      return failed(
        name,
        detail,
        `Give clients ${url}/mcp, or start the gateway with --public-url ${shellWord(base)}`,
      );
    }
    if (!isPlainHttp(base)) return { name, status: "ok", detail: `${base} answers.` };
    const detail = `${base} has no TLS. Tokens cross the network unencrypted, and some clients will refuse to sign in.`;
    return { name, status: "warning", detail, advice: "Put it behind a proxy that serves HTTPS." };
  } catch (error) {
    return failed(
      name,
      error,
      "Check that the gateway runs, and that DNS and any proxy send all of its paths to it.",
    );
  }
}

/** Only an admin can have the gateway contact its servers, its store and its provider. */
async function checkInside(api: ApiClient, isLocal: boolean): Promise<Check[]> {
  const [me, { servers: known }] = await Promise.all([bodyOf(api.me.$get()), bodyOf(api.servers.$get())]);
  const isAdmin = me.scopes.includes("admin");
  const refresh = (server: ServerStatus): Promise<ServerStatus> | ServerStatus =>
    isAdmin ? bodyOf(api.servers[":name"].refresh.$post(nameParam(server.name))) : server;
  const servers = await Promise.all(known.map(refresh));
  const detail = `You are ${me.name}.${isAdmin ? "" : " Only an admin can check the store and the identity provider."}`;
  const none = { name: "servers", status: "warning", detail: "You have none." } as const;
  return [
    ...(isLocal ? [] : [{ name: "sign-in", status: "ok", detail } as const]),
    ...(isAdmin ? (await bodyOf(api.diagnostics.$get())).checks : []),
    checkSandbox(servers),
    ...servers.map((server) => checkServer(server, isAdmin)),
    ...(servers.length > 0
      ? []
      : [{ ...none, advice: isAdmin ? 'Add one with "toolyard mcp add".' : "Ask an admin for a profile." }]),
  ];
}

function checkSandbox(servers: ServerStatus[]): Check {
  const name = "sandbox";
  const namesWith = (state: string): string[] =>
    servers.flatMap((one) => (one.sandbox === state ? one.name : []));
  const [on, off, unavailable] = [namesWith("on"), namesWith("off"), namesWith("unavailable")];
  if (unavailable.length > 0) {
    const detail = `This system offers none, so nothing would confine ${unavailable.join(", ")}.`;
    return {
      name,
      status: "warning",
      detail,
      advice: "Run the servers on Linux, with user namespaces or Landlock.",
    };
  }
  const turnedOff = off.length > 0 ? ` It is turned off for ${off.join(", ")}.` : "";
  return { name, status: "ok", detail: `It confines ${pluralise(on.length, "server")}.${turnedOff}` };
}

function checkServer({ name: server, state, error, warnings, tools }: ServerStatus, isAdmin: boolean): Check {
  const name = `server ${server}`;
  // The error of a server that lacks a credential names the command to run.
  if (state.endsWith("needed")) return { name, status: "warning", detail: error ?? state };
  const advice = isAdmin ? `See its entry with: toolyard mcp info ${shellWord(server)}` : "Tell an admin.";
  if (error)
    return failed(name, error, isAdmin ? `Correct what this says, or disable the server. ${advice}` : advice);
  if (warnings.length > 0) return { name, status: "warning", detail: warnings.join("\n"), advice };
  return {
    name,
    status: "ok",
    detail: `It is ${state}${tools === undefined ? "" : `, with ${pluralise(tools, "tool")}`}.`,
  };
}

function failed(name: string, error: unknown, advice: string): Check {
  return { name, status: "failed", detail: messageOf(error), advice };
}
