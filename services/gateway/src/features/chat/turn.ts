import { Failure } from "@toolyard/base";
import type { AssistantMessage, Message, Step, StepResult } from "@toolyard/models";
import { toProblem } from "../../inbound/http/problems.ts";
import type { TurnResult } from "./events.ts";
import { runToolCall, type TurnContext } from "./tool-call.ts";

const MAX_CALLS_A_STEP = 64;
const MAX_CHARACTERS = 2_000_000;

export interface Turn extends TurnContext {
  instructions?: string;
  earlier: Message[];
  /** The turn's new messages: first the user's, and then the model's, however the turn ends. */
  added: Message[];
  askModel(step: Step): Promise<StepResult>;
}

/** Asks the model, makes its calls in order, and asks it again until it calls nothing. */
export async function runTurn(turn: Turn): Promise<Omit<TurnResult, "conversation" | "model">> {
  const { tools, emit, views, view, settings, log, caller, instructions, earlier, added } = turn;
  const usage = { inputTokens: 0, outputTokens: 0 };
  let reply: AssistantMessage = { role: "assistant", text: "", calls: [] };
  try {
    for (let steps = 0; steps < settings.chat.maxSteps; steps++) {
      const messages = [...earlier, ...added];
      if (JSON.stringify(messages).length > MAX_CHARACTERS) {
        throw new Failure(
          "too_large",
          `The conversation is over ${MAX_CHARACTERS} characters. Start a new one.`,
        );
      }
      reply = { role: "assistant", text: "", calls: [] };
      added.push(reply);
      function onText(text: string): Promise<unknown> {
        reply.text += text;
        return emit({ type: "text", text });
      }
      await views.refresh(view);
      const toolSet = await tools.toolSet();
      const step = await turn.askModel({ instructions, messages, toolSet, signal: caller.signal, onText });
      reply.replay = step.replay;
      usage.inputTokens += step.inputTokens;
      usage.outputTokens += step.outputTokens;
      if (step.isCutShort) return { text: reply.text, stop: "cut_short", usage };
      if (step.toolCalls.length === 0) return { text: reply.text, stop: "answered", usage };
      if (step.toolCalls.length > MAX_CALLS_A_STEP) {
        throw new Failure(
          "too_large",
          `The model asked for over ${MAX_CALLS_A_STEP} calls at once. None was made.`,
        );
      }
      for (const toolCall of step.toolCalls) {
        reply.calls.push(await runToolCall(turn, toolCall));
        caller.signal.throwIfAborted();
      }
    }
    return { text: reply.text, stop: "step_limit", usage };
  } catch (error) {
    const cause = caller.signal.aborted ? caller.signal.reason : error;
    return { text: reply.text, stop: "failed", problem: toProblem(cause, log, caller.requestId), usage };
  }
}
