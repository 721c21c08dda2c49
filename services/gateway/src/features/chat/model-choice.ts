import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { allowsTool, suggest } from "@toolyard/catalog";
import type { Settings } from "@toolyard/config";
import type { Profile } from "../../core/identity/profiles.ts";

/** The OpenAI models that have tool search: gpt-5.4 and later. The nano ones are not counted on. */
const HAS_TOOL_SEARCH = /^gpt-(?:5\.(?:[4-9]|\d\d)|[6-9])(?!.*nano)/;

/** An entry of `providers` that names a model. */
export const ModelChoice = z.object({
  name: z.string().describe("Its provider's name, by which it is asked for."),
  model: z.string(),
  tools: z.boolean(),
  toolSearch: z.boolean().describe("Whether it has the provider's own tool search."),
});
export type ModelChoice = z.infer<typeof ModelChoice>;

/** The models that every one of the profiles names, with the default first. */
export function allowedModels({ models }: Settings, profiles: readonly Profile[]): ModelChoice[] {
  const choices = [...models.providers].flatMap(([name, { type, model, tools = true, toolSearch }]) => {
    if (
      !model ||
      !profiles.every(({ models: allow = [] }) => allowsTool({ allow, deny: [] }, { name })(model))
    )
      return [];
    const hasToolSearch = tools && type === "openai" && (toolSearch ?? HAS_TOOL_SEARCH.test(model));
    return { name, model, tools, toolSearch: hasToolSearch };
  });
  const isDefault = ({ name }: ModelChoice): number => Number(name === models.defaultProvider);
  return choices.sort((a, b) => isDefault(b) - isDefault(a));
}

export function chooseModel(
  settings: Settings,
  profiles: readonly Profile[],
  asked: string | undefined,
): ModelChoice {
  const choices = allowedModels(settings, profiles);
  const choice = choices.find(({ name, model }) => [undefined, name, `${name}/${model}`].includes(asked));
  if (choice) return choice;
  if (allowedModels(settings, []).length === 0)
    throw new Failure("invalid", 'No model is set up. Add one under "providers" in the settings.');
  if (choices.length === 0)
    throw new Failure(
      "forbidden",
      'You may use no model. An admin can name one under "models" in your profile.',
    );
  const names = choices.map(({ name }) => name);
  throw new Failure("not_found", `There is no model "${asked}".${suggest(asked ?? "", names)}`);
}

export function searchesNatively({ toolDiscovery: { strategy } }: Settings, choice: ModelChoice): boolean {
  if (strategy === "native" && choice.tools && !choice.toolSearch) {
    throw new Failure(
      "invalid",
      `tool_discovery.strategy is native, but ${choice.name}/${choice.model} is not known to have tool search. Use auto or portable, or set tool_search: true on a provider of the type openai.`,
    );
  }
  return strategy !== "portable" && choice.toolSearch;
}
