import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { baseUrlOf, ConfigError, type Env, KEY_VARIABLES, keyOf, type Provider } from "@toolyard/config";
import { httpFetch } from "@toolyard/http-client";
import type { EmbeddingModel, ImageModel, LanguageModel } from "ai";

export interface ProviderClient {
  languageModel(name: string): LanguageModel;
  imageModel?(name: string): ImageModel;
  embeddingModel?(name: string): EmbeddingModel;
}

type ClientOptions = { baseURL: string; apiKey?: string; fetch: typeof httpFetch };

interface ProviderType {
  /** The default base URL. It is absent for a type that many services implement. */
  baseUrl?: string;
  create(options: ClientOptions): ProviderClient;
}

const PROVIDER_TYPES = new Map<string, ProviderType>([
  ["openai", { baseUrl: "https://api.openai.com/v1", create: createOpenAI }],
  ["anthropic", { baseUrl: "https://api.anthropic.com/v1", create: createAnthropicClient }],
  ["openai-compatible", { create: createCompatibleClient }],
]);

function createAnthropicClient(options: ClientOptions): ProviderClient {
  return { languageModel: createAnthropic(options).languageModel };
}

function createCompatibleClient(options: ClientOptions): ProviderClient {
  const features = { supportsStructuredOutputs: true, includeUsage: true };
  return createOpenAICompatible({ ...options, ...features, name: "compatible" });
}

/** The client for one entry of `providers`, and the key that it sends. */
export function openProvider(
  name: string,
  provider: Provider,
  env: Env,
): { client: ProviderClient; key?: string } {
  const path = `providers.${name}`;
  const type = PROVIDER_TYPES.get(provider.type ?? "");
  if (!type) throw new ConfigError(`${path}.type must be one of ${[...PROVIDER_TYPES.keys()].join(", ")}`);
  const baseURL = baseUrlOf(provider.baseUrl ?? type.baseUrl, `${path}.base_url`);
  const variable = provider.apiKeyEnv ?? KEY_VARIABLES.get(provider.type ?? "");
  if (!/^\w*$/.test(variable ?? "")) {
    throw new ConfigError(`${path}.api_key_env must be only a variable's name, such as OPENAI_API_KEY`);
  }
  const written = provider.apiKey ?? (variable && `\${${variable}}`);
  const key = keyOf(written, `the key of ${path}`, env);
  return { client: type.create({ baseURL, apiKey: key, fetch: httpFetch }), key };
}
