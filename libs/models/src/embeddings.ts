import { ConfigError, type Env, type ModelChoice, type Models } from "@toolyard/config";
import { embedMany } from "ai";
import { openModel } from "./models.ts";

/** Resolves with a vector for each text. It tries once, and rejects with a message in which the key is masked. */
export type Embed = (texts: string[], signal: AbortSignal) => Promise<number[][]>;

/** `section` is the part of the settings that the choice is from. A `ConfigError` says what is missing. */
export function openEmbeddingModel(models: Models, choice: ModelChoice, section: string, env: Env): Embed {
  const provider = choice.provider ?? models.defaultProvider;
  const { name, client, explain } = openModel(
    models,
    { ...choice, provider },
    section,
    env,
    (opened, model) => {
      if (opened.embeddingModel) return opened.embeddingModel(model);
      throw new ConfigError(`the provider "${provider}" has no embedding models`);
    },
  );
  return async (values, abortSignal) => {
    const { embeddings } = await embedMany({ model: client, values, abortSignal, maxRetries: 0 }).catch(
      (error) => {
        throw new Error(`${name} did not answer: ${explain(error)}`);
      },
    );
    if (embeddings.length !== values.length)
      throw new Error(`${name} gave ${embeddings.length} embeddings for ${values.length} texts`);
    return embeddings;
  };
}
