import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { type ApiClient, bodyOf, type ClientFlags, nameParam, withApi } from "../../../client/api-client.ts";
import { reportPendingApprovals } from "../../../client/pending-approvals.ts";
import { sessionHeader } from "../../../client/session-header.ts";
import { exitCodeFor, UsageError } from "../../../output/exit.ts";
import { NEEDS_GATEWAY_HINT } from "../../../output/hints.ts";
import { print, printJson, printStderr } from "../../../output/print.ts";
import { printResult } from "../../../output/print-result.ts";
import { argumentsOf, type Invocation, readInvocations } from "./invocations.ts";
import { parametersOf } from "./typed-values.ts";

type RunFlags = ClientFlags & { detach?: boolean; session?: string };

export async function run(name: string, words: string[], flags: RunFlags): Promise<void> {
  const invocations = await readInvocations(words);
  if (flags.detach && flags.session)
    throw new UsageError("A job has a connection of its own, so it takes no --session.");
  if (flags.detach) return detach(name, invocations, flags);
  const { results, problem } = await withApi(flags, async (api, isLocal) => {
    const header = sessionHeader(flags.session, isLocal);
    const calls = await callsOf(api, isLocal, name, invocations, header);
    const running = bodyOf(api.servers[":name"].run.$post({ ...nameParam(name), header, json: { calls } }));
    void reportPendingApprovals(
      api,
      ({ server, tool, arguments: args }) =>
        server === name && calls.some((call) => isDeepStrictEqual(call, { tool, arguments: args })),
      running,
    );
    return running;
  });

  if (flags.json) printJson(invocations.length === 1 ? results[0] : results);
  else results.forEach(printResult);
  if (problem) printStderr(`error: ${problem.detail}`);
  if (problem || results.some((result) => result.isError)) process.exitCode = exitCodeFor(problem?.code);
  const skipped = invocations.slice(results.length + (problem ? 1 : 0));
  if (skipped.length > 0) printStderr(`Not run: ${skipped.map(({ tool }) => tool).join(", ")}.`);
}

async function detach(server: string, invocations: Invocation[], flags: RunFlags): Promise<void> {
  await withApi(flags, async (api, isLocal) => {
    const [call, another] = await callsOf(api, isLocal, server, invocations);
    if (!call || another) throw new UsageError("--detach runs one tool.");
    const job = await bodyOf(api.jobs.$post({ header: {}, json: { ...call, server } }));
    if (flags.json) printJson(job);
    else print(job.id);
    if (isLocal) printStderr(NEEDS_GATEWAY_HINT);
  });
}

/** Validates every invocation before any of them runs. */
async function callsOf(
  api: ApiClient,
  isLocal: boolean,
  name: string,
  invocations: Invocation[],
  headers: { "toolyard-session"?: string } = {},
): Promise<Array<{ tool: string; arguments: JsonObject }>> {
  const server = api.servers[":name"];
  async function readSchemas(): Promise<Map<string, JsonObject>> {
    const { tools } = await bodyOf(server.tools.$get(nameParam(name), { headers }));
    return new Map(tools.map((tool) => [tool.name, tool.inputSchema]));
  }

  let schemas = await readSchemas();
  // The stored list may be from before the server gained the tool or the parameter.
  if (isLocal && !invocations.every((invocation) => isKnown(invocation, schemas))) {
    await server.refresh.$post(nameParam(name));
    schemas = await readSchemas();
  }
  return invocations.map((invocation, index) => {
    const { tool } = invocation;
    const schema = schemas.get(tool);
    if (schema) return { tool, arguments: argumentsOf(invocation, schema) };
    const otherwise =
      index === 0 ? ' "toolyard mcp info" lists them.' : " Write arguments as key=value, and quote spaces.";
    throw new Error(`Server "${name}" has no tool "${tool}".${suggest(tool, schemas.keys()) || otherwise}`);
  });
}

function isKnown({ tool, texts }: Invocation, schemas: Map<string, JsonObject>): boolean {
  const schema = schemas.get(tool);
  return schema !== undefined && [...texts.keys()].every((key) => parametersOf(schema).has(key));
}
