import { adviceFor, fillInputs } from "@toolyard/config";
import { type ApiClient, ApiError, nameParam } from "../../../client/api-client.ts";
import { ExitCode, UsageError } from "../../../output/exit.ts";
import { isInteractive, print, printStderr, warn } from "../../../output/print.ts";
import { saveServer } from "../add/save.ts";
import type { PlannedServer } from "./plan.ts";

/** Adds each server that can be added. A bad entry does not stop the others. */
export async function addServers(api: ApiClient, plan: PlannedServer[], force?: boolean): Promise<void> {
  for (const server of plan) {
    try {
      if (server.error) throw new UsageError(server.error);
      print(server.skipped ?? (await addServer(api, server, force)));
    } catch (error) {
      const isInvalid = error instanceof ApiError && error.code === "invalid";
      // Any other error would affect every entry, and so ends the import.
      if (!isInvalid && !(error instanceof UsageError)) throw error;
      printStderr(`error: ${error.message}`);
      process.exitCode = ExitCode.failed;
    }
  }
}

/** Resolves to what has happened, as a sentence. */
async function addServer(api: ApiClient, server: PlannedServer, force?: boolean): Promise<string> {
  const { name, inputs } = server;
  const asks = inputs.length > 0 && isInteractive();
  const answers = asks
    ? await (await import("./prompts.ts")).askForInputs(name, inputs)
    : new Map<string, string>();
  // A secret that one person types stays that person's, and out of the entry.
  const personal = inputs.filter(
    ({ id, isSecret, canBePersonal }) => isSecret && canBePersonal && answers.has(id),
  );
  const shared = new Map([...answers].filter(([id]) => !personal.some((input) => input.id === id)));
  const withoutDefaults = inputs.map((input) =>
    personal.includes(input) ? { ...input, fallback: undefined } : input,
  );
  for (const input of personal) {
    await api.secrets[":name"].$put({
      ...nameParam(input.name),
      json: { value: answers.get(input.id) ?? "" },
    });
  }

  const definition = fillInputs(server.definition, withoutDefaults, shared);
  if (!(await saveServer(api, name, definition, force, server.warnings))) {
    return `Kept the "${name}" that you have. --force replaces it.`;
  }
  for (const advice of inputs.filter(({ id }) => !answers.has(id)).flatMap(adviceFor))
    warn(`${name}: ${advice}`);
  return `Added "${name}".`;
}
