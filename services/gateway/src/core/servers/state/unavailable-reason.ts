import { type NameRules, refusesServer } from "@toolyard/catalog";
import { personalSecretsOf, type ServerConfig } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { UnavailableReason } from "./server.ts";
import { secretsNeededMessage } from "./sign-in-needed.ts";

/** Why a server is not served, where that is known without trying it. */
export function unavailableReasonOf(
  server: ServerConfig,
  names: NameRules,
  dispatcher: Dispatcher,
): UnavailableReason | undefined {
  if (server.disabled) return { state: "disabled" };
  const error = refusesServer(server, names)
    ? "Its name cannot begin a tool's name, and tool_names.on_invalid is skip. Use letters, digits, _ and -."
    : dispatcher.whyCannotStart(withPlaceholderSecrets(server));
  return error === undefined ? missingSecretsOf(server) : { state: "skipped", error };
}

export function missingSecretsOf(server: ServerConfig): UnavailableReason | undefined {
  const supplied = server.credentials?.secrets ?? {};
  const missing = personalSecretsOf(server).filter(
    ({ name, fallback }) => fallback === undefined && !Object.hasOwn(supplied, name),
  );
  const names = [...new Set(missing.map(({ name }) => name))];
  return names.length > 0
    ? { state: "secret needed", error: secretsNeededMessage(server.name, names), missingSecrets: names }
    : undefined;
}

/** Fills in every personal secret, so that any other reason why the server cannot start shows. */
function withPlaceholderSecrets(server: ServerConfig): ServerConfig {
  const secrets = Object.fromEntries(personalSecretsOf(server).map(({ name }) => [name, name]));
  return { ...server, credentials: { holder: "", revision: "", secrets } };
}
