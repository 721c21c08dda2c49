import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { baseUrlOf, ConfigError, type Env, KEY_VARIABLES, keyOf, type Provider } from "@toolyard/config";
import type { ImageModel, LanguageModel } from "ai";

export interface Client {
  languageModel(name: string): LanguageModel;
  imageModel?(name: string): ImageModel;
}

interface Kind {
  /** Absent where there is no one service. */
  baseUrl?: string;
  create(options: { baseURL: string; apiKey?: string }): Client;
}

const KINDS = new Map<string, Kind>([
  [
    "openai",
    {
      baseUrl: "https://api.openai.com/v1",
      create: createOpenAI,
    },
  ],
  [
    "anthropic",
    {
      baseUrl: "https://api.anthropic.com/v1",
      create: (options) => ({ languageModel: createAnthropic(options).languageModel }),
    },
  ],
  [
    "openai-compatible",
    {
      create: (options) =>
        createOpenAICompatible({
          ...options,
          name: "compatible",
          supportsStructuredOutputs: true,
          includeUsage: true,
        }),
    },
  ],
]);

/** The client for one entry of `providers`, and the key that it sends. */
export function openProvider(name: string, provider: Provider, env: Env): { client: Client; key?: string } {
  const at = `providers.${name}`;
  const kind = KINDS.get(provider.type ?? "");
  if (!kind) throw new ConfigError(`${at}.type must be one of ${[...KINDS.keys()].join(", ")}`);
  const baseURL = baseUrlOf(provider.baseUrl ?? kind.baseUrl, `${at}.base_url`);
  const variable = provider.apiKeyEnv ?? KEY_VARIABLES.get(provider.type ?? "");
  if (!/^\w*$/.test(variable ?? "")) {
    throw new ConfigError(`${at}.api_key_env must be only a variable's name, such as OPENAI_API_KEY`);
  }
  const written = provider.apiKey ?? (variable && `\${${variable}}`);
  const key = keyOf(written, `the key of ${at}`, env);
  return { client: kind.create({ baseURL, apiKey: key }), key };
}
