import { type JsonObject, messageOf } from "@toolyard/base";
import { parseServer, shellWord } from "@toolyard/config";
import {
  type ApiClient,
  ApiError,
  bodyOf,
  type ClientFlags,
  nameParam,
  withApi,
} from "../../../client/api-client.ts";
import { UsageError } from "../../../output/exit.ts";
import { print, warn } from "../../../output/print.ts";

/** The gateway validates the entry too, but only after the user may have typed a token. */
export function checkDefinition(name: string, definition: JsonObject): void {
  try {
    parseServer(name, JSON.parse(JSON.stringify(definition)));
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

export async function saveNew(
  name: string,
  definition: JsonObject,
  gateway: ClientFlags,
  force?: boolean,
): Promise<void> {
  const saved = await withApi(gateway, (api) => saveServer(api, name, definition, force));
  if (!saved) {
    throw new Error(`There is already a server "${name}". Choose another name, or replace it with --force.`);
  }
  print(`Added "${name}". See its tools with: toolyard mcp info ${shellWord(name)}`);
}

/** Adds a server, replacing one of the same name only when forced. Resolves to whether it was saved. */
export async function saveServer(
  api: ApiClient,
  name: string,
  definition: JsonObject,
  force = false,
  knownWarnings: string[] = [],
): Promise<boolean> {
  const path = nameParam(name);
  try {
    const saved = force
      ? await bodyOf(api.servers[":name"].$put({ ...path, json: { definition } }))
      : await bodyOf(api.servers.$post({ json: { name, definition } }));
    const warnings =
      saved.error && saved.state === "skipped" ? [saved.error, ...saved.warnings] : saved.warnings;
    for (const warning of new Set([...knownWarnings, ...warnings])) warn(`${name}: ${warning}`);
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.code === "conflict") return false;
    throw error;
  }
}
