import { ConfigError, type Env, type ModelChoice, type Models } from "@toolyard/config";
import type { ImageModel, LanguageModel } from "ai";
import { explain } from "./explain.ts";
import { openProvider, type ProviderClient } from "./provider.ts";

/** The provider options for every request to a language model. OpenAI stores a request unless it is told not to. */
export const NO_STORAGE = { openai: { store: false } };

export interface Model<SdkModel> {
  /** The provider's name and the model's. */
  name: string;
  client: SdkModel;
  /** Says what went wrong with a request, with the key masked. */
  explain(error: unknown): string;
}

/** `section` is the part of the settings that the choice is from. A `ConfigError` says what is missing. */
export function openLanguageModel(
  models: Models,
  choice: ModelChoice,
  section: string,
  env: Env,
): Model<LanguageModel> {
  const provider = choice.provider ?? models.defaultProvider;
  const model = choice.model ?? models.providers.get(provider ?? "")?.model;
  return openModel(models, { ...choice, provider, model }, section, env, (client, name) =>
    client.languageModel(name),
  );
}

/** A provider's default `model` is a language model, so an image model must be named. */
export function openImageModel(
  models: Models,
  choice: ModelChoice,
  section: string,
  env: Env,
): Model<ImageModel> {
  const provider = choice.provider ?? models.defaultProvider;
  return openModel(models, { ...choice, provider }, section, env, (client, name) => {
    if (client.imageModel) return client.imageModel(name);
    throw new ConfigError(`the provider "${provider}" has no image models`);
  });
}

export function openModel<SdkModel>(
  { providers }: Models,
  { provider: name, model, baseUrl }: ModelChoice,
  section: string,
  env: Env,
  pick: (client: ProviderClient, model: string) => SdkModel,
): Model<SdkModel> {
  if (name === undefined)
    throw new ConfigError(`no provider is chosen; set ${section}.provider in the settings`);
  const provider = providers.get(name);
  if (!provider) throw new ConfigError(`there is no "${name}" under "providers" in the settings`);
  if (!model) throw new ConfigError(`no model is chosen; set ${section}.model in the settings`);
  const { client, key = "" } = openProvider(name, { ...provider, baseUrl: baseUrl ?? provider.baseUrl }, env);
  // The `ai` package would print its warnings on stdout, in no format of ours.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  return {
    name: `${name}/${model}`,
    client: pick(client, model),
    explain: (error) => explain(error, key),
  };
}
