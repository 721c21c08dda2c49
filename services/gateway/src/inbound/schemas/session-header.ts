import { z } from "@hono/zod-openapi";
import { SESSION_HEADER } from "../../core/servers/views/origin.ts";

export const SessionHeader = z.object({
  [SESSION_HEADER]: z
    .string()
    .optional()
    .describe(
      "Requests of one token that carry the same name are one conversation, and share its connections.",
    ),
});
