import { ApiError, bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { ExitCode } from "../../output/exit.ts";
import { print, printJson, rowsWith, table } from "../../output/print.ts";
import { usageOf } from "./tool-usage.ts";

const EXPLAINED_BY_STATUS = ["unavailable", "sign_in_needed", "secret_needed"];

export async function info(name: string, flags: ClientFlags): Promise<void> {
  const { status, tools } = await withApi(flags, async (api, isLocal) => {
    const server = api.servers[":name"];
    // A running gateway already knows the state, but one inside this process must contact the server.
    if (isLocal) await server.refresh.$post(nameParam(name));
    const listed = await bodyOf(server.tools.$get(nameParam(name))).catch((error) => {
      if (error instanceof ApiError && EXPLAINED_BY_STATUS.includes(error.code)) return { tools: [] };
      throw error;
    });
    return { status: await bodyOf(server.$get(nameParam(name))), tools: listed.tools };
  });
  if (status.error)
    process.exitCode = status.state === "sign-in needed" ? ExitCode.signInNeeded : ExitCode.failed;
  if (flags.json) return printJson({ ...status, tools });

  const facts = {
    state: status.state,
    error: status.error,
    warnings: status.warnings.join("\n"),
    description: status.description,
    transport: status.transport,
    protocol: status.era,
    isolation: status.isolation,
    sandbox: status.sandbox,
    definition: JSON.stringify(status.definition),
  };
  print(status.name);
  const rows = Object.entries(facts).flatMap(([label, value]) =>
    value ? rowsWith([label], value.split("\n")) : [],
  );
  print(table(rows, "  "));
  for (const tool of tools) print(`\n${usageOf(tool)}`);
}
