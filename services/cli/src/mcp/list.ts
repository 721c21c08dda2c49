import { formatProblem, readServers } from "@toolyard/config";
import { bodyOf, type ClientFlags, gatewayUrlOf, named, withApi } from "../api-client.ts";
import { ExitCode } from "../exit.ts";
import { complain, say, sayJson, warn } from "../output.ts";
import { pathsOf } from "../paths.ts";
import { serversTable } from "./servers-table.ts";

export async function list(flags: ClientFlags & { check?: boolean; json?: boolean }): Promise<void> {
  let isLimited = false;
  const servers = await withApi(flags, async (api) => {
    const { servers: known } = await bodyOf(api.servers.$get());
    const me = known.length === 0 ? await bodyOf(api.me.$get()).catch(() => undefined) : undefined;
    isLimited = me !== undefined && !me.scopes.includes("admin");
    if (!flags.check) return known;
    return Promise.all(known.map(({ name }) => bodyOf(api.servers[":name"].refresh.$post(named(name)))));
  });
  if (gatewayUrlOf(flags) === undefined) await reportOn(pathsOf(flags).servers);
  if (flags.check && servers.some(({ error }) => error)) process.exitCode = ExitCode.failed;
  if (flags.json) return sayJson({ servers });
  if (servers.length === 0 && isLimited)
    return say("No servers for this token. Ask an admin to add one, or for a profile that allows it.");
  if (servers.length === 0) return say('No servers yet. Add one with "toolyard mcp add".');
  say(serversTable(servers));
  if (servers.some(({ state }) => state === "idle")) {
    complain("\nIdle servers were not contacted. Add --check to try them.");
  }
}

/** A running gateway has this in its log. The file's errors are in the servers' states. */
async function reportOn(path: string): Promise<void> {
  const file = await readServers(path);
  if (!file) return complain(`There is no ${path} yet, so this is the bundled default.`);
  for (const problem of file.problems) {
    if (problem.severity === "warning") warn(formatProblem(problem));
  }
}
