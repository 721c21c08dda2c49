import { Failure, type JsonObject, jsonBytes, stringifyJson } from "@toolyard/base";
import { parseArguments } from "@toolyard/mcp";
import type { Sealer, Store } from "@toolyard/store";
import { type Call, targetOf } from "../../core/calls/call.ts";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Feature } from "../../inbound/feature.ts";
import { type ScriptRoutesDeps, scriptRoutes } from "./routes.ts";
import type { ScriptRunner } from "./runner.ts";
import { SavedScripts, SCRIPTS } from "./saved-scripts.ts";
import type { ScriptCallsDeps } from "./script-calls.ts";
import { ScriptArguments, scriptTool } from "./script-tool.ts";

interface ScriptsDeps extends ScriptCallsDeps, ScriptRoutesDeps {
  store: Store;
  sealer: Sealer;
  localTools: LocalTools;
  isInsideNode?: boolean;
}

/** Runs JavaScript that calls tools, so that large results stay out of a model's context. */
export function createScripts(deps: ScriptsDeps) {
  const { store, sealer, settings, localTools, loader, isInsideNode } = deps;
  const saved = new SavedScripts(store, sealer, settings);
  let loading: Promise<ScriptRunner> | undefined;
  // The import is lazy, so that a gateway which runs no script does not load the runner.
  const runner = (): Promise<ScriptRunner> =>
    (loading ??= import("./runner.ts").then(({ ScriptRunner }) => new ScriptRunner(deps)));

  async function runSent(call: Call): Promise<JsonObject> {
    const refusal = call.script ? "A script cannot call tool_script." : refusalIn(call.view);
    if (refusal) throw new Failure("forbidden", `${refusal} Nothing was run.`);
    const { code } = parseArguments(ScriptArguments, targetOf(call).params.arguments ?? {});
    return (await runner()).run(call, { code });
  }

  async function runSaved(call: Call): Promise<JsonObject> {
    const { subject, params } = targetOf(call);
    const { code, input_schema: schema, read_only: readOnly } = saved.get(subject);
    const input = { json: jsonBytes(params.arguments ?? {}), schema: stringifyJson(schema) };
    return (await runner()).run(call, { code, input, readOnly });
  }

  // A node approves each call before it reaches the node's own gateway, and would not see those of a script.
  if (!isInsideNode) {
    localTools.add({ definition: scriptTool, isOffered: (view) => !refusalIn(view), run: runSent });
    localTools.servers.set(SCRIPTS, runSaved);
    loader.savedScripts = saved;
  }
  const api = scriptRoutes(deps, saved, async (code, signal) => (await runner()).check(code, signal));
  return { api } satisfies Feature;
}

function refusalIn({ profiles, onlyServer }: View): string | undefined {
  if (onlyServer !== undefined) return "A script can call any server, so it is not run at the URL of one.";
  const strict = profiles.find(({ scripts }) => scripts === false);
  return strict && `Profile "${strict.name}" does not allow scripts.`;
}
