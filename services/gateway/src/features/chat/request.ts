import { z } from "@hono/zod-openapi";
import { patternsSchema } from "@toolyard/config";

const MAX_MESSAGE = 1_000_000;
const MAX_STARS = 200;
const MAX_SLASHES = 5000;

/** Any caller can send these patterns, and each is tried on every tool, so their cost is limited. */
function isCheap({ allow, deny }: { allow: string[]; deny: string[] }): boolean {
  const text = [...allow, ...deny].join("");
  return text.split("*").length - 1 <= MAX_STARS && text.split("/").length - 1 <= MAX_SLASHES;
}

export const ChatRequestSchema = z.strictObject({
  message: z.string().max(MAX_MESSAGE).regex(/\S/, "must not be empty"),
  instructions: z.string().max(MAX_MESSAGE).optional().describe("A system prompt, for this message alone."),
  conversation: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional()
    .describe("The one to go on with. The default is a new one."),
  store: z.boolean().default(true).describe("Whether a new conversation is kept."),
  model: z
    .string()
    .max(200)
    .optional()
    .describe("The default is the conversation's, else the first that is listed."),
  tools: z
    .strictObject({
      servers: z
        .array(z.string().max(200))
        .max(100)
        .optional()
        .describe("Only these, each of which must be usable."),
      allow: patternsSchema.default(["*"]),
      deny: patternsSchema.default([]),
    })
    .refine(isCheap, `may have at most ${MAX_STARS} * and ${MAX_SLASHES} / in its patterns`)
    .optional()
    .describe("Narrows the caller's tools. The default is the conversation's selection, else all."),
  stream: z.boolean().default(false),
  background: z
    .boolean()
    .default(false)
    .describe("Answers 202 at once, and goes on without the client. Follow it at /chats/{id}/answer."),
});
export type ChatRequest = z.input<typeof ChatRequestSchema>;
export type ChatInput = z.output<typeof ChatRequestSchema>;
