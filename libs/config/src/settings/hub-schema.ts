import { z } from "zod";
import { httpUrl, SECTION, seconds, yamlFlag, yamlText } from "../schema/fields.ts";

const text = yamlText.trim().min(1);

/** An id has no two `_` in a row, so it cannot pass for another server's name plus the start of a tool's. */
export const NODE_ID = /^[A-Za-z\d](?:[A-Za-z\d]|[_-](?=[A-Za-z\d])){0,31}$/;
export const NODE_ID_RULE = "up to 32 letters and digits, with single _ or - between them";

/** The fields of a node that the settings file and the API have in common. */
export const nodeFields = {
  connection: z
    .enum(["direct", "reverse"], "must be direct or reverse")
    .optional()
    .describe(
      "Whether the gateway dials the node, or the node the gateway. Default: direct if it has a url.",
    ),
  url: httpUrl
    .max(2000, "must have at most 2000 characters")
    .optional()
    .describe("Where a direct node listens."),
  owner: text.optional().describe("The user who decides its approvals, besides the admins."),
  shared: yamlFlag.optional().describe("Whether others than its owner may use it, as their profiles allow."),
  description: text.max(500, "must have at most 500 characters").optional().describe("What it is for."),
  timeout: seconds.optional().describe("Seconds that a call may take. Default: 600."),
  pin_definitions: yamlFlag
    .optional()
    .describe("Holds its new and changed tools until an admin accepts them."),
};

export function checkConnection(
  { connection, url }: { connection?: string; url?: string },
  context: z.RefinementCtx,
): void {
  if (connection === undefined || (connection === "direct") === (url !== undefined)) return;
  const message = url ? "is only for a direct node" : "is needed for a direct node";
  context.addIssue({ code: "custom", path: ["url"], message });
}

/** The object is strict, since ignoring a misspelt "shared" would give the node to everyone. */
const node = z
  .strictObject(
    {
      ...nodeFields,
      token: z
        .string('must be the node\'s token in quotes, or better a variable such as "${BOX_TOKEN}"')
        .trim()
        .min(1)
        .describe("What the node has as its hub token, or a ${VAR}."),
    },
    {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `has no key "${issue.keys[0]}"; the keys are token, ${Object.keys(nodeFields).join(", ")}`
          : SECTION,
    },
  )
  .superRefine(checkConnection);

export type NodeSettings = z.infer<typeof node>;

const webhook = z
  .object(
    {
      url: text.describe("Where each approval's events are posted, or a ${VAR}."),
      secret: text
        .optional()
        .describe("What they are signed with, or a ${VAR}. The slack format needs none."),
      format: z
        .enum(["json", "slack"], "must be json or slack")
        .optional()
        .describe("With slack, each event is a message for a Slack-style incoming webhook. Default: json."),
    },
    "must hold a url and a secret",
  )
  .refine(({ secret, format }) => secret !== undefined || format === "slack", {
    path: ["secret"],
    message: "is needed, unless the format is slack",
  });

export type WebhookSettings = z.infer<typeof webhook>;

export const hubSections = {
  nodes: z
    .record(z.string().regex(NODE_ID), node, {
      error: (issue) => (issue.code === "invalid_key" ? `must be named with ${NODE_ID_RULE}` : SECTION),
    })
    .default({})
    .describe("The dev boxes that are mounted, by id."),
  approvals: z
    .object(
      {
        timeout: seconds
          .default(600)
          .describe("Seconds that a call waits for a decision. A job waits longer."),
        reply_after: seconds
          .default(45)
          .describe(
            "Seconds after which an MCP client is told that its call still waits, and how to collect it.",
          ),
        webhook: webhook.optional(),
      },
      SECTION,
    )
    .prefault({})
    .describe("The inbox of calls that wait for a person."),
};
