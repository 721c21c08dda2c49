import { resolve } from "node:path";
import { isClientId, mergeServers, TIMEOUT_UNITS } from "@toolyard/config";
import { isLoopback } from "@toolyard/http-server";
import { bodyOf, type ClientFlags, gatewayUrlOf, withApi } from "../../../client/api-client.ts";
import { ExitCode, UsageError } from "../../../output/exit.ts";
import { isInteractive, print, printStderr, warn } from "../../../output/print.ts";
import { addServers } from "./add-servers.ts";
import { planImport, previewOf } from "./plan.ts";
import {
  type FoundServers,
  readConfig,
  readInstalledClients,
  readSource,
  type SourceOptions,
} from "./sources.ts";

export interface ImportFlags extends ClientFlags {
  force?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  from?: string;
  project?: string;
}

/** Imports a file, standard input (`-`), or with neither the configs of the clients on this machine. */
export async function importServers(file: string | undefined, flags: ImportFlags): Promise<void> {
  const options = optionsOf(flags);
  if (file !== undefined) return run(await readSource(file, options), flags, options);
  if (flags.from || flags.project) throw new UsageError("--from and --project describe a file. Name one.");
  return run(await readInstalledClients(options), flags, options);
}

/** Adds one entry that is given as JSON, as READMEs write it for `claude mcp add-json`. */
export async function addJson(name: string, json: string, flags: ImportFlags): Promise<void> {
  const options = { ...optionsOf(flags), name };
  const found = await readConfig(json, "the JSON", options);
  const [server, ...others] = found.servers;
  if (!server || others.length > 0) throw new UsageError('Give one server, or use "toolyard mcp import".');
  await run({ ...found, servers: [{ ...server, name }] }, flags, options);
}

function optionsOf(flags: ImportFlags): SourceOptions {
  const { from: client, project } = flags;
  if (client !== undefined && !isClientId(client)) {
    throw new UsageError(`--from takes one of ${Object.keys(TIMEOUT_UNITS).join(", ")}.`);
  }
  const url = gatewayUrlOf(flags);
  const host = url && URL.parse(url.includes("://") ? url : `http://${url}`)?.hostname;
  const isForOtherMachine = Boolean(host && !isLoopback(host));
  return {
    client,
    project: project && (isForOtherMachine ? project : resolve(project)),
    isForOtherMachine,
    projectAdvice: "import its file with --project FOLDER, or write the whole path",
  };
}

async function run(found: FoundServers, flags: ImportFlags, options: SourceOptions): Promise<void> {
  const { isSearch, leftOut } = found;
  const servers = mergeServers(found.servers, isSearch);
  for (const line of leftOut) warn(line);
  if (found.isIncomplete) process.exitCode = ExitCode.failed;
  if (servers.length === 0)
    return print("No servers were found in the configs of the clients on this machine.");

  await withApi(flags, async (api) => {
    const { servers: listed } = await bodyOf(api.servers.$get());
    const plan = planImport(servers, listed, { ...options, isSearch, force: flags.force });
    if (!isSearch && !flags.dryRun) return addServers(api, plan, flags.force);

    print(previewOf(plan, found.sources));
    for (const { error } of plan) if (error) printStderr(`error: ${error}`);
    if (!isSearch && plan.some(({ error }) => error)) process.exitCode = ExitCode.failed;
    const addable = plan.filter(({ error, skipped }) => !error && !skipped);
    if (addable.length === 0) return print("\nThere is nothing to add.");
    if (flags.dryRun) return print("\nNothing was added.");
    if (gatewayUrlOf(flags) !== undefined) {
      print("\nThe credentials in these entries will serve everyone who may use them on the gateway.");
    }
    if (!flags.yes && !isInteractive())
      return print("\nNothing was added. To add these, run it again with --yes.");
    const chosen = flags.yes ? addable : await (await import("./prompts.ts")).chooseServers(addable);
    // The preview has shown the warnings.
    await addServers(
      api,
      chosen.map((server) => ({ ...server, warnings: [] })),
      flags.force,
    );
  });
}
