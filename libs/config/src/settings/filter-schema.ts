import { z } from "zod";
import { SECTION, seconds, yamlText } from "../schema/fields.ts";

const NAME = /^\w[\w.-]{0,63}$/;
const NAME_RULE = "must be named with letters, digits, _, . or -, in at most 64 characters";

const name = yamlText.regex(NAME, NAME_RULE);
const text = yamlText.trim().min(1);
const action = z.enum(["mask", "prompt", "deny"], "must be mask, prompt or deny");

export type FilterAction = z.infer<typeof action>;

/** The objects are strict, since ignoring a misspelt key would let through what it was meant to stop. */
function strictSection<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `has no key "${issue.keys[0]}"; the keys are ${keys}`
        : `must be a section with the keys ${keys}`,
  });
}

const pattern = strictSection({
  name: name.describe("What masks, refusals and the audit log call a match."),
  regex: yamlText
    .min(1)
    .max(500, "must have at most 500 characters")
    .describe("A regular expression in RE2's syntax."),
  // biome-ignore lint/suspicious/noThenProperty: users write this key, and it is never a function.
  then: action,
});

export const filtersSchema = strictSection({
  secrets: action.optional().describe("What to do with a credential that secretlint's rules find."),
  patterns: z
    .array(pattern, "must be a list of at most 50 patterns")
    .max(50)
    .optional()
    .describe("Other things to find."),
  webhooks: z
    .array(name, "must be a list of at most 10 names from filter_webhooks")
    .max(10)
    .optional()
    .describe("The entries of filter_webhooks that are asked."),
});

export type Filters = z.infer<typeof filtersSchema>;

const webhook = strictSection({
  url: text.describe("Where calls and results are posted, or a ${VAR}."),
  secret: text.describe("What they are signed with, or a ${VAR}."),
  timeout: seconds
    .refine((value) => value <= 60, "must be at most 60")
    .default(5)
    .describe("Seconds that it has to answer."),
  inspects: z
    .array(z.enum(["calls", "results"], "must be calls or results"), "must list calls, results or both")
    .min(1)
    .default(["calls", "results"])
    .describe("What it is asked about."),
});

export type FilterWebhookSettings = z.infer<typeof webhook>;

export const filterSections = {
  filter_webhooks: z
    .record(z.string().regex(NAME), webhook, {
      error: (issue) => (issue.code === "invalid_key" ? NAME_RULE : SECTION),
    })
    .default({})
    .describe("Services that allow, refuse or rewrite calls and results, for the profiles that name them."),
};
