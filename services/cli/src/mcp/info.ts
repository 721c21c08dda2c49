import { ApiError, bodyOf, type ClientFlags, named, withApi } from "../api-client.ts";
import { ExitCode } from "../exit.ts";
import { say, sayJson, table } from "../output.ts";
import { usageOf } from "./tool-usage.ts";

export async function info(name: string, flags: ClientFlags & { json?: boolean }): Promise<void> {
  const { status, tools } = await withApi(flags, async (api, isLocal) => {
    const server = api.servers[":name"];
    // A running gateway knows the state already; this process has yet to find out.
    if (isLocal) await server.refresh.$post(named(name));
    const listed = await bodyOf(server.tools.$get(named(name))).catch((error) => {
      // The status says why.
      if (
        error instanceof ApiError &&
        ["unavailable", "sign_in_needed", "secret_needed"].includes(error.code)
      )
        return { tools: [] };
      throw error;
    });
    return { status: await bodyOf(server.$get(named(name))), tools: listed.tools };
  });
  if (status.error)
    process.exitCode = status.state === "sign-in needed" ? ExitCode.signInNeeded : ExitCode.failed;
  if (flags.json) return sayJson({ ...status, tools });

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
  say(status.name);
  say(
    table(
      Object.entries(facts).flatMap(([label, value]) => (value ? [[label, value]] : [])),
      "  ",
    ),
  );
  for (const tool of tools) say(`\n${usageOf(tool)}`);
}
