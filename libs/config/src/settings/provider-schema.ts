import { z } from "zod";
import { positiveInteger as count, SECTION, seconds, yamlFlag, yamlText } from "../schema/fields.ts";

// Only the shapes are checked here, so that a misconfigured provider breaks only the feature that uses it.

const text = (description: string): z.ZodOptional<z.ZodString> => yamlText.optional().describe(description);

const flag = yamlFlag.optional();
const apiKey = text("The key, or a ${VARIABLE} that holds it.");

const providerSchema = z.object(
  {
    type: text("openai, anthropic or openai-compatible."),
    base_url: text("Where its API is, such as http://127.0.0.1:11434/v1."),
    api_key_env: text("The variable that holds its key."),
    api_key: apiKey,
    model: text("The language model to use unless another is named."),
    tools: flag.describe("false for a model that cannot call tools."),
    tool_search: flag.describe("Whether it has OpenAI's tool search. The default goes by the model's name."),
  },
  SECTION,
);

const modelChoice = {
  provider: text("One of the providers. The default is default_provider."),
  model: text("The model's name."),
  base_url: text("Replaces the provider's base_url."),
};

const service = z.object({ base_url: text("Where the service is."), api_key: apiKey }, SECTION).prefault({});

export const providerSections = {
  default_provider: text("The provider to use where none is named."),
  providers: z.record(z.string(), providerSchema, SECTION).default({}).describe("Model providers, by name."),
  guardian: z
    .object(
      {
        ...modelChoice,
        policy_path: text("A text file that replaces the built-in policy."),
        timeout_seconds: seconds.default(90).describe("Seconds that a review may take."),
        classify_all_shell: yamlFlag
          .default(false)
          .describe("Whether commands that a pattern covers are reviewed too."),
      },
      SECTION,
    )
    .prefault({})
    .describe("The model that decides in the approval mode auto."),
  chat: z
    .object(
      {
        max_steps: count.default(20).describe("The most requests to the model for one message."),
        timeout: seconds
          .default(900)
          .describe("Seconds that an answer may take, with its calls and their approvals."),
        max_result_characters: count
          .default(30_000)
          .describe("How much of a tool's result the model is given."),
        retention: seconds
          .default(86_400)
          .describe("Seconds that a conversation is kept after its last message."),
      },
      SECTION,
    )
    .prefault({})
    .describe("The bounds of ask, chat and the chat API."),
  image: z.object(modelChoice, SECTION).prefault({}).describe("The model behind image_generate."),
  search: z
    .object(
      {
        provider: text("The service behind web_search: exa_mcp."),
        fetch_provider: text("The service behind read_url: jina, the default, or exa_mcp."),
        exa_mcp: service,
        jina: service,
      },
      SECTION,
    )
    .prefault({})
    .describe("The services behind a node's web tools."),
};
