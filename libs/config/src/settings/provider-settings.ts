import { dirname, resolve } from "node:path";
import type { z } from "zod";
import { expandHome } from "../environment/default-paths.ts";
import type { Env } from "../environment/env.ts";
import { readSecret } from "../environment/read-secret.ts";
import { namesIn, replaceReferences } from "../environment/references.ts";
import { isToolyardSecret } from "../environment/variables.ts";
import { ConfigError } from "../errors/config-error.ts";
import { capSeconds } from "../schema/durations.ts";
import type { providerSections } from "./provider-schema.ts";

export interface ServiceSettings {
  baseUrl?: string;
  /** The key as written, which may be a `${VAR}`. */
  apiKey?: string;
}

export interface Provider extends ServiceSettings {
  type?: string;
  apiKeyEnv?: string;
  model?: string;
  tools?: boolean;
  toolSearch?: boolean;
}

export interface Models {
  defaultProvider?: string;
  providers: Map<string, Provider>;
}

export interface ModelChoice {
  provider?: string;
  model?: string;
  baseUrl?: string;
}

export interface ProviderSettings {
  models: Models;
  guardian: ModelChoice & { policyPath?: string; timeoutSeconds: number; classifyAllShell: boolean };
  chat: { maxSteps: number; timeoutSeconds: number; maxResultCharacters: number; retentionSeconds: number };
  image: ModelChoice;
  search: { provider: string; fetchProvider: string; exa: ServiceSettings; jina: ServiceSettings };
}

/** The variable that holds the key of each type of provider, unless the settings name another. */
export const KEY_VARIABLES: ReadonlyMap<string, string> = new Map([
  ["openai", "OPENAI_API_KEY"],
  ["anthropic", "ANTHROPIC_API_KEY"],
]);

type ProviderSections = z.infer<z.ZodObject<typeof providerSections>>;

export function providerSettingsOf(written: ProviderSections, file: string, env: Env): ProviderSettings {
  const { guardian, chat, image, search } = written;
  const providers = Object.entries(written.providers).map(([name, entry]): [string, Provider] => {
    const { type, api_key_env: apiKeyEnv, model, tools, tool_search: toolSearch } = entry;
    return [name, { ...serviceOf(entry), type, apiKeyEnv, model, tools, toolSearch }];
  });
  return {
    models: { defaultProvider: written.default_provider, providers: new Map(providers) },
    guardian: {
      ...choiceOf(guardian),
      policyPath: guardian.policy_path && resolve(dirname(file), expandHome(guardian.policy_path, env)),
      timeoutSeconds: capSeconds(guardian.timeout_seconds),
      classifyAllShell: guardian.classify_all_shell,
    },
    chat: {
      maxSteps: chat.max_steps,
      timeoutSeconds: capSeconds(chat.timeout),
      maxResultCharacters: chat.max_result_characters,
      retentionSeconds: capSeconds(chat.retention),
    },
    image: choiceOf(image),
    search: {
      provider: search.provider ?? "exa_mcp",
      fetchProvider: search.fetch_provider ?? "jina",
      exa: serviceOf(search.exa_mcp),
      jina: serviceOf(search.jina),
    },
  };
}

/** The key that a setting holds or refers to. A variable may also be given in its `_FILE` form. */
export function keyOf(written: string | undefined, subject: string, env: Env): string | undefined {
  const key = replaceReferences(written ?? "", "braced-or-bare", ({ name, fallback }) => {
    if (isToolyardSecret(name)) throw new ConfigError(`${subject} must not be Toolyard's own ${name}`);
    const value = readSecret(env, name) ?? fallback;
    if (value === undefined) throw new ConfigError(`${subject} is missing; set the variable ${name}`);
    return value;
  }).trim();
  if (/^[\x21-\x7e]*$/.test(key)) return key || undefined;
  throw new ConfigError(`${subject} must be printable ASCII with no spaces`);
}

/** Checks a base URL, and returns it with no trailing slash. */
export function baseUrlOf(written: string | undefined, subject: string): string {
  const url = URL.parse(written ?? "");
  if (url && /^https?:$/.test(url.protocol) && !url.username) return url.href.replace(/\/$/, "");
  throw new ConfigError(
    `${subject} must be a URL that starts with http:// or https://, with no password in it`,
  );
}

/** Every variable that the settings take a key from, whether or not it is in use. */
export function keyVariablesIn(settings: ProviderSettings): string[] {
  return servicesIn(settings).flatMap(({ apiKey = "", apiKeyEnv, type = "" }) => {
    return [apiKeyEnv ?? KEY_VARIABLES.get(type) ?? [], namesIn(apiKey, "braced-or-bare")].flat();
  });
}

/** Every key that the settings hold, or refer to in the environment. */
export function keysIn(settings: ProviderSettings, env: Env): string[] {
  const written = servicesIn(settings).map(({ apiKey }) => apiKey);
  const referred = keyVariablesIn(settings).map((name) => env[name]);
  return [...written, ...referred].flatMap((key) => key?.trim() || []);
}

function servicesIn({ models, search }: ProviderSettings): Provider[] {
  return [...models.providers.values(), search.exa, search.jina];
}

function serviceOf({ base_url, api_key }: ProviderSections["search"]["jina"]): ServiceSettings {
  return { baseUrl: base_url, apiKey: api_key };
}

function choiceOf({ provider, model, base_url }: ProviderSections["image"]): ModelChoice {
  return { provider, model, baseUrl: base_url };
}
