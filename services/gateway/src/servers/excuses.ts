import { type NameRules, refusesServer } from "@toolyard/catalog";
import { personalSecretsOf, type ServerConfig } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import { secretsNeeded } from "../sign-in/locked.ts";
import type { Excuse } from "./server.ts";

/** Why a server is not served, where that is known without trying it. */
export function excuseOf(server: ServerConfig, names: NameRules, dispatcher: Dispatcher): Excuse | undefined {
  if (server.disabled) return { state: "disabled" };
  const error = refusesServer(server, names)
    ? "Its name cannot begin a tool's name, and tool_names.on_invalid is skip. Use letters, digits, _ and -."
    : dispatcher.whyCannotStart(withAnySecrets(server));
  return error === undefined ? lackOf(server) : { state: "skipped", error };
}

export function lackOf(server: ServerConfig): Excuse | undefined {
  const held = server.credentials?.secrets ?? {};
  const missing = personalSecretsOf(server).filter(
    ({ name, fallback }) => fallback === undefined && !Object.hasOwn(held, name),
  );
  const names = [...new Set(missing.map(({ name }) => name))];
  return names.length > 0 ? { state: "secret needed", error: secretsNeeded(server.name, names) } : undefined;
}

/** For finding what else stands in its way. */
function withAnySecrets(server: ServerConfig): ServerConfig {
  const secrets = Object.fromEntries(personalSecretsOf(server).map(({ name }) => [name, name]));
  return { ...server, credentials: { holder: "", revision: "", secrets } };
}
