export * from "./basics.ts";
export { isClientId, TIMEOUT_UNITS } from "./dialects/clients/identify-client.ts";
export { certificatePaths } from "./environment/child-env.ts";
export { isToolyardSecret, type Variables } from "./environment/variables.ts";
export { formatProblem } from "./errors/problem.ts";
export { watchFile } from "./files/watch-file.ts";
export type { ImportedServer } from "./import/import-entry.ts";
export { adviceFor, fillInputs, type Input } from "./import/inputs.ts";
export { identityOf, type MergedServer, mergeServers } from "./import/merge-servers.ts";
export { type Import, type ImportOptions, readImport } from "./import/read-import.ts";
export { DISCOVERY_MODES, type DiscoveryMode } from "./schema/fields.ts";
export * from "./schema/server-config.ts";
export { POOL_NAME } from "./schema/server-schema.ts";
export { MASK, maskForms, maskSecrets, printedFormsOf } from "./secrets/mask-secrets.ts";
export { maskText, maskValue } from "./secrets/mask-value.ts";
export { isSecretName } from "./secrets/secret-name.ts";
export { localServer } from "./servers/build-config.ts";
export { defaultServers } from "./servers/default-servers.ts";
export { removeServer, setServer } from "./servers/edit-servers.ts";
export { keepsFiles } from "./servers/keeps-files.ts";
export { maskDefinition } from "./servers/mask-definition.ts";
export { parseNewServer, parseServer } from "./servers/parse-server.ts";
export { parseServers, readServers, type ServerEntry } from "./servers/parse-servers.ts";
export { personalSecretsOf, usesUserDir } from "./servers/personal-references.ts";
export { resolveTarget, resolveUrl, resolveVariable } from "./servers/resolve-target.ts";
export { unmaskDefinition } from "./servers/unmask-definition.ts";
export { type ServerDefinition, WELL_KNOWN_SERVERS } from "./servers/well-known-servers.ts";
export type { FilterAction, Filters, FilterWebhookSettings } from "./settings/filter-schema.ts";
export {
  checkConnection,
  NODE_ID,
  NODE_ID_RULE,
  type NodeSettings,
  nodeFields,
  type WebhookSettings,
} from "./settings/hub-schema.ts";
export {
  baseUrlOf,
  KEY_VARIABLES,
  keyOf,
  keysIn,
  keyVariablesIn,
  type ModelChoice,
  type Models,
  type Provider,
  type ServiceSettings,
} from "./settings/provider-settings.ts";
export { readSettings, type Settings } from "./settings/read-settings.ts";
export {
  MAX_SCRIPT_LENGTH,
  type SavedScript,
  SCRIPT_NAME,
  SCRIPT_NAME_RULE,
  savedScriptSchema,
} from "./settings/script-schema.ts";
export {
  type ApprovalMode,
  type Approvers,
  type ArgumentRule,
  type OidcSettings,
  PROFILE_NAME,
  type ProfileRules,
  patterns as patternsSchema,
  profileSchema,
} from "./settings/team-schema.ts";
export { editJsonEntry } from "./syntax/edit-json-entry.ts";
export { unmarkEntry } from "./syntax/entry-value.ts";
export { lineEndOf } from "./syntax/json-text.ts";
