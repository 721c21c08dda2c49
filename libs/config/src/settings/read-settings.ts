import { isObject, objectOf } from "@toolyard/base";
import { z } from "zod";
import type { Env } from "../environment/env.ts";
import { ConfigError } from "../errors/config-error.ts";
import { intendedKey } from "../errors/key-spelling.ts";
import {
  type Finding,
  fileError,
  formatProblem,
  type Problem,
  quotePath,
  warningAt,
} from "../errors/problem.ts";
import { readText, refuseIfBlank } from "../files/read-text.ts";
import { capSeconds, checkDurations, millisecondsWarning, secondsOf } from "../schema/durations.ts";
import type { ParsedYaml } from "../syntax/parse-yaml.ts";
import type { FilterWebhookSettings } from "./filter-schema.ts";
import type { NodeSettings, WebhookSettings } from "./hub-schema.ts";
import { type ProviderSettings, providerSettingsOf } from "./provider-settings.ts";
import type { SavedScript, ScriptLimits } from "./script-schema.ts";
import { REGISTRY_URL_RULE, registryUrl, settingsSchema } from "./settings-schema.ts";
import type { OidcSettings, ProfileRules } from "./team-schema.ts";

export interface Settings extends ProviderSettings {
  toolNames: { separator: string; maxLength: number; onInvalid: "rename" | "skip" };
  toolDiscovery: Omit<FileSettings["tool_discovery"], "max_active_tools"> & { maxActiveTools: number };
  profiles: Map<string, ProfileRules>;
  scripts: Map<string, SavedScript>;
  scriptLimits: ScriptLimits;
  oidc?: OidcSettings;
  authorizationServer: FileSettings["auth"]["authorization_server"];
  takesMetadataDocuments: boolean;
  nodes: Map<string, NodeSettings>;
  approvals: { timeoutSeconds: number; replyAfterSeconds: number; webhook?: WebhookSettings };
  filterWebhooks: Map<string, FilterWebhookSettings>;
  audit: { retentionSeconds: number; recordsArguments: boolean };
  timeoutSeconds: number;
  /** Whether `MCP_TIMEOUT` is set. Progress does not extend a timeout that someone has set. */
  isTimeoutSet: boolean;
  logErrors: boolean;
  discoveryTimeoutSeconds: number;
  drainSeconds: number;
  sessionTimeoutSeconds: number;
  /** Absent means half of what the process may use. */
  maxSessionMebibytes?: number;
  storageQuotaMebibytes?: number;
  jobTimeoutSeconds: number;
  jobRetentionSeconds: number;
  registryUrl: string;
  serve: { host: string; port: number; publicUrl?: string; allowedHosts: string[] };
  trustedProxies: string[];
  node: { approvalMode: "prompt" | "auto"; passEnv: string[] };
}

type FileSettings = z.infer<typeof settingsSchema>;

const NO_SETTINGS: ParsedYaml = { value: {}, lineOf: () => undefined };

/** The settings from `config.yaml` and the environment. The problems are all warnings. */
export async function readSettings(
  file: string,
  env: Env,
  options: { required?: boolean; isReload?: boolean } = {},
): Promise<{ settings: Settings; problems: Problem[] }> {
  const text = await readText(file);
  if (text === undefined && options.required) {
    throw fileError(file, undefined, "the settings file does not exist; check the path");
  }
  if (options.isReload) refuseIfBlank(text, file, "{}");
  const parsed = text ? (await import("../syntax/parse-yaml.ts")).parseYaml(text, file) : NO_SETTINGS;
  const { values, problems } = parseSettings(parsed, file);
  const timeout = readTimeout(env);
  const warning = millisecondsWarning("MCP_TIMEOUT", env.MCP_TIMEOUT);
  if (warning) problems.push({ severity: "warning", file: "environment", message: warning });

  const { tool_names: names, serve } = values;
  const { max_active_tools: maxActiveTools, ...discovery } = values.tool_discovery;
  const settings: Settings = {
    toolNames: { separator: names.separator, maxLength: names.max_length, onInvalid: names.on_invalid },
    toolDiscovery: { ...discovery, maxActiveTools },
    profiles: new Map(Object.entries(values.profiles)),
    scripts: new Map(Object.entries(values.scripts)),
    scriptLimits: { ...values.script_limits, timeout: capSeconds(values.script_limits.timeout) },
    ...(values.auth.oidc && { oidc: values.auth.oidc }),
    authorizationServer: values.auth.authorization_server,
    takesMetadataDocuments: values.auth.client_metadata_documents,
    nodes: new Map(Object.entries(values.nodes)),
    approvals: {
      timeoutSeconds: capSeconds(values.approvals.timeout),
      replyAfterSeconds: capSeconds(values.approvals.reply_after),
      webhook: values.approvals.webhook,
    },
    filterWebhooks: new Map(Object.entries(values.filter_webhooks)),
    audit: { retentionSeconds: values.audit.retention, recordsArguments: values.audit.arguments },
    timeoutSeconds: capSeconds(timeout),
    isTimeoutSet: Boolean(env.MCP_TIMEOUT?.trim()),
    logErrors: readLogErrors(env),
    discoveryTimeoutSeconds: capSeconds(values.discovery_timeout),
    drainSeconds: capSeconds(values.drain_timeout),
    sessionTimeoutSeconds: capSeconds(values.session_timeout),
    ...(values.max_session_memory && { maxSessionMebibytes: values.max_session_memory }),
    ...(values.storage_quota && { storageQuotaMebibytes: values.storage_quota }),
    jobTimeoutSeconds: capSeconds(values.job_timeout),
    jobRetentionSeconds: capSeconds(values.job_retention),
    registryUrl: readRegistryUrl(env, values.registry.url),
    serve: {
      host: serve.host,
      port: serve.port,
      ...(serve.public_url && { publicUrl: serve.public_url }),
      allowedHosts: serve.allowed_hosts,
    },
    trustedProxies: serve.trusted_proxies,
    node: { approvalMode: serve.mcp.approval_mode, passEnv: serve.mcp.pass_env },
    ...providerSettingsOf(values, file, env),
  };
  return { settings, problems };
}

function parseSettings(
  { value, lineOf }: ParsedYaml,
  file: string,
): { values: FileSettings; problems: Problem[] } {
  const { data, error } = settingsSchema.safeParse(value);
  if (error) {
    const lines = error.issues.map(({ path, message }) => {
      const subject = path.length > 0 ? quotePath(path) : "the file";
      return formatProblem({ severity: "error", file, line: lineOf(path), message: `${subject} ${message}` });
    });
    throw new ConfigError(lines.join("\n"));
  }
  const written = objectOf(value);
  const suspectDurations = checkDurations({
    discovery_timeout: written.discovery_timeout,
    drain_timeout: written.drain_timeout,
    "approvals.timeout": objectOf(written.approvals).timeout,
    "approvals.reply_after": objectOf(written.approvals).reply_after,
    "script_limits.timeout": objectOf(written.script_limits).timeout,
    "script_limits.cpu_time": objectOf(written.script_limits).cpu_time,
    "guardian.timeout_seconds": objectOf(written.guardian).timeout_seconds,
  });
  const findings = [...unknownKeys(value, settingsSchema, []), ...suspectDurations];
  const problems = findings.map(({ path, ...finding }) => ({ ...finding, file, line: lineOf(path) }));
  return { values: data, problems };
}

function unknownKeys(value: unknown, field: unknown, path: string[]): Finding[] {
  const isWrapped =
    field instanceof z.ZodPrefault || field instanceof z.ZodDefault || field instanceof z.ZodOptional;
  const schema = isWrapped ? field.unwrap() : field;
  if (!isObject(value)) return [];
  if (schema instanceof z.ZodRecord) {
    return Object.keys(value).flatMap((key) => unknownKeys(value[key], schema.valueType, [...path, key]));
  }
  if (!(schema instanceof z.ZodObject)) return [];
  const known = Object.keys(schema.shape);
  return Object.keys(value).flatMap((key) => {
    const keyPath = [...path, key];
    if (known.includes(key)) return unknownKeys(value[key], schema.shape[key], keyPath);
    const meant = intendedKey(key, known);
    const hint = meant ? `write "${meant}"` : `the keys here are ${known.join(", ")}`;
    return [warningAt(keyPath, `unknown key ${quotePath(keyPath)} is ignored; ${hint}`)];
  });
}

function readTimeout(env: Env): number {
  const seconds = Number(env.MCP_TIMEOUT?.trim() || 60) || secondsOf(env.MCP_TIMEOUT);
  if (Number.isFinite(seconds) && seconds > 0) return seconds;
  throw new ConfigError("MCP_TIMEOUT must be a duration above 0, such as 60 (seconds) or 5m");
}

function readRegistryUrl(env: Env, fromFile: string): string {
  const parsed = registryUrl.safeParse(env.TOOLYARD_REGISTRY_URL?.trim() || fromFile);
  // People paste the URL of the API as well as that of the registry.
  if (parsed.success) return parsed.data.replace(/(?<!\/)\/+$/, "").replace(/\/v0\.1(?:\/servers)?$/, "");
  throw new ConfigError(`TOOLYARD_REGISTRY_URL ${REGISTRY_URL_RULE}`);
}

function readLogErrors(env: Env): boolean {
  const parsed = z.stringbool().safeParse(env.MCP_LOG_ERRORS?.trim() || "0");
  if (parsed.success) return parsed.data;
  throw new ConfigError("MCP_LOG_ERRORS must be 1 or 0");
}
