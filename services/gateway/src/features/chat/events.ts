import { z } from "@hono/zod-openapi";
import { AnyObject } from "../../inbound/http/json.ts";
import { Problem } from "../../inbound/http/problems.ts";

export const ChatCall = z.object({
  id: z.string(),
  name: z.string(),
  server: z.string().optional().describe("Absent for a search, and for a name that matched no loaded tool."),
  originalName: z.string().optional(),
  arguments: AnyObject,
});

export const TurnResult = z.object({
  conversation: z.string().optional().describe("Send it with the next message. Absent if it is not stored."),
  model: z.string(),
  text: z.string().describe("What the model said last."),
  stop: z.enum(["answered", "cut_short", "step_limit", "failed"]),
  problem: Problem.optional().describe("Why it failed."),
  usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }),
});
export type TurnResult = z.infer<typeof TurnResult>;

export type ChatEvent =
  | { type: "start"; conversation?: string; model: string }
  | { type: "text"; text: string }
  | ({ type: "call" } & z.infer<typeof ChatCall>)
  | { type: "progress"; id: string; message: string; waiting?: { approval?: string } }
  | { type: "result"; id: string; result: z.infer<typeof AnyObject> }
  | ({ type: "end" } & TurnResult);

export type EmitChatEvent = (event: ChatEvent) => Promise<unknown>;
