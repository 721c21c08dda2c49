import { z } from "@hono/zod-openapi";
import { checkConnection, NODE_ID, NODE_ID_RULE, nodeFields } from "@toolyard/config";
import { NODE_TOOLS } from "@toolyard/tunnel";

export type { NodeToolName } from "@toolyard/tunnel";

export const NodeSchema = z
  .object({
    id: z.string(),
    owner: z.string(),
    connection: z.enum(["direct", "reverse"]),
    shared: z.boolean(),
    source: z.enum(["settings", "api"]),
    state: z
      .enum(["online", "offline", "unknown", "invalid"])
      .describe("A direct node is unknown until it has been tried."),
    error: z.string().optional(),
    warnings: z.array(z.string()),
    lastSeenAt: z.iso.datetime().optional(),
    tools: z.number().optional().describe("How many it had when it was last reached."),
    description: z.string().optional(),
    url: z.string().optional().describe("For admins only."),
    canManage: z.boolean(),
    canShare: z.boolean().describe("Whether you can share it. Whoever can manage it can stop sharing it."),
    commandTools: z.string().optional().describe("The tools in its command, if you can get that command."),
  })
  .openapi("Node");

const namesIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
const isKnown = (name: string): boolean => name === "all" || NODE_TOOLS.some((known) => known === name);

const CommandTools = z
  .string()
  .max(500)
  .refine(
    (text) => namesIn(text).length > 0 && namesIn(text).every(isKnown),
    `must be all, or some of these with commas between: ${NODE_TOOLS.join(", ")}`,
  )
  .optional();

export const NewNode = z
  .strictObject({
    id: z.string().regex(NODE_ID, `must be ${NODE_ID_RULE}`),
    ...nodeFields,
    token: z
      .string()
      .regex(/^[\x21-\x7e]{1,4096}$/, "must be printable ASCII with no spaces")
      .optional()
      .describe("One that a direct node has already."),
    tools: CommandTools.describe("For the command. Default: all."),
  })
  .superRefine(checkConnection);

export const AddedNode = NodeSchema.extend({
  token: z.string().optional().describe("Unless you gave it. It is never shown again."),
  command: z.string().optional().describe("What to run on the box, with the token in it."),
});

export const CommandRequest = z.strictObject({
  tools: CommandTools.describe("Default: those of its last command."),
  newToken: z
    .boolean()
    .default(false)
    .describe("Replaces its token, which cuts off a node that runs with the old one."),
});

export const NodeCommand = z.object({
  command: z
    .string()
    .describe("What to run on the box. Without a new token, it uses the one that is saved there."),
  token: z.string().optional().describe("The new token. It is never shown again."),
});
