export { ConfigError } from "./config-error.ts";
export { defaultPaths, expandHome } from "./default-paths.ts";
export { defaultServers } from "./default-servers.ts";
export { removeServer, setServer } from "./edit-servers.ts";
export type { Env } from "./env.ts";
export {
  checkConnection,
  NODE_ID,
  NODE_ID_RULE,
  type NodeSettings,
  nodeFields,
  type WebhookSettings,
} from "./hub-schema.ts";
export { keepsFiles } from "./known-state.ts";
export { maskDefinition } from "./mask-definition.ts";
export { MASK, maskForms, maskSecrets, printedFormsOf } from "./mask-secrets.ts";
export { maskText, maskValue } from "./mask-value.ts";
export { parseServer } from "./parse-server.ts";
export { parseServers, readServers, type ServerEntry } from "./parse-servers.ts";
export { personalSecretsOf } from "./personal-secrets.ts";
export { formatProblem } from "./problem.ts";
export {
  baseUrlOf,
  KEY_VARIABLES,
  keyOf,
  keysIn,
  keyVariablesIn,
  type ModelChoice,
  type Models,
  type Provider,
  type Service,
} from "./provider-settings.ts";
export { readSecret } from "./read-secret.ts";
export { readSettings, type Settings } from "./read-settings.ts";
export { readNamedFile, readText } from "./read-text.ts";
export { replaceFile } from "./replace-file.ts";
export { resolveTarget, resolveUrl, resolveVariable } from "./resolve-target.ts";
export { isSecretName } from "./secret-name.ts";
export type {
  Credentials,
  HttpServer,
  HttpTarget,
  OAuthOptions,
  ServerConfig,
  StdioServer,
  StdioTarget,
  Target,
} from "./server.ts";
export { ISOLATIONS } from "./server.ts";
export { POOL_NAME } from "./server-schema.ts";
export { DISCOVERY_MODES, type DiscoveryMode } from "./setting-types.ts";
export { shellWord } from "./shell-word.ts";
export {
  type ApprovalMode,
  type OidcSettings,
  PROFILE_NAME,
  type ProfileRules,
  patterns as patternsSchema,
  profileSchema,
} from "./team-schema.ts";
export { unmaskDefinition } from "./unmask-definition.ts";
export { usesUserDir } from "./user-dir.ts";
export type { Variables } from "./variables.ts";
export { watchFile } from "./watch-file.ts";
export { WELL_KNOWN_SERVERS } from "./well-known-servers.ts";
