import { z } from "@hono/zod-openapi";
import { AnyObject } from "../http/json.ts";

export const ElicitationReply = z.strictObject({
  action: z.enum(["accept", "decline", "cancel"]),
  content: AnyObject.optional(),
});
