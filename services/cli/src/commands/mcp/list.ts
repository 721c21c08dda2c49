import { formatProblem, readServers } from "@toolyard/config";
import { bodyOf, type ClientFlags, gatewayUrlOf, nameParam, withApi } from "../../client/api-client.ts";
import { pathsOf } from "../../options/paths.ts";
import { ExitCode } from "../../output/exit.ts";
import { print, printJson, printStderr, warn } from "../../output/print.ts";
import { serversTable } from "../../output/servers-table.ts";

export async function list(flags: ClientFlags & { check?: boolean }): Promise<void> {
  let isLimited = false;
  const servers = await withApi(flags, async (api) => {
    const { servers: known } = await bodyOf(api.servers.$get());
    const me = known.length === 0 ? await bodyOf(api.me.$get()).catch(() => undefined) : undefined;
    isLimited = me !== undefined && !me.scopes.includes("admin");
    if (!flags.check) return known;
    return Promise.all(known.map(({ name }) => bodyOf(api.servers[":name"].refresh.$post(nameParam(name)))));
  });
  if (gatewayUrlOf(flags) === undefined) await printFileWarnings(pathsOf(flags).servers);
  if (flags.check && servers.some(({ error }) => error)) process.exitCode = ExitCode.failed;
  if (flags.json) return printJson({ servers });
  if (servers.length === 0 && isLimited)
    return print("No servers for this token. Ask an admin to add one, or for a profile that allows it.");
  if (servers.length === 0) return print('No servers yet. Add one with "toolyard mcp add".');
  print(serversTable(servers));
  if (servers.some(({ state }) => state === "idle")) {
    printStderr("\nIdle servers were not contacted. Add --check to try them.");
  }
}

/** Prints the file's warnings, which a running gateway would log. Its errors show in the servers' states. */
async function printFileWarnings(path: string): Promise<void> {
  const file = await readServers(path);
  if (!file) return printStderr(`There is no ${path} yet, so this is the bundled default.`);
  for (const problem of file.problems) {
    if (problem.severity === "warning") warn(formatProblem(problem));
  }
}
