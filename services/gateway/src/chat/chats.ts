import { randomBytes, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Failure } from "@toolyard/base";
import type { Env } from "@toolyard/config";
import type { Message, Step, StepResult } from "@toolyard/models";
import { toProblem } from "../api/problems.ts";
import { dropConversation } from "../conversations/lifecycle.ts";
import type { Parts } from "../parts.ts";
import { limit } from "../pipeline/limit.ts";
import type { Request } from "../pipeline/pipeline.ts";
import { type Choice, choose, searchesNatively } from "./choices.ts";
import { BLANK, type Conversation, type Conversations, type ToolSelection } from "./conversations.ts";
import type { Ending, Tell } from "./events.ts";
import { Toolbox } from "./toolbox.ts";
import { runTurn } from "./turn.ts";

const MAX_TURNS = 200;
const MAX_TURNS_EACH = 20;

type Asker = Pick<Request, "principal" | "view" | "caller">;

export interface Asked {
  message: string;
  instructions?: string;
  conversation?: string;
  model?: string;
  tools?: ToolSelection;
  store: boolean;
}

/** Admits turns, and sees to what surrounds each: its deadline, its conversation and its audit entry. */
export class Chats {
  readonly #parts: Parts;
  readonly #conversations: Conversations;
  readonly #env: Env;
  /** The account of each turn that is running. */
  readonly #turns: string[] = [];

  constructor(parts: Parts, conversations: Conversations, env: Env) {
    this.#parts = parts;
    this.#conversations = conversations;
    this.#env = env;
  }

  /** Rejects if the turn cannot begin. Otherwise it gives the function that runs it, which never rejects. */
  async admit(asker: Asker, asked: Asked): Promise<(tell: Tell) => Promise<Ending>> {
    const parts = this.#parts;
    const { principal, view, caller } = asker;
    const stored =
      asked.conversation === undefined
        ? undefined
        : await this.#conversations.get(principal, asked.conversation);
    const choice = choose(parts.settings, view.profiles, asked.model ?? stored?.model);
    const isNative = searchesNatively(parts.settings, choice);
    const ask = await this.#open(asker, choice);
    const tools = asked.tools ?? (stored ?? BLANK).tools;
    const usable = choice.tools ? tools : { allow: [], deny: [] };
    await this.#reach(asker, usable);
    await limit(parts, asker);
    const id = asked.conversation ?? (asked.store ? randomBytes(12).toString("hex") : undefined);
    const conversation = { ...(stored ?? BLANK), model: choice.name, tools };
    const save = async (change: (now: Conversation) => Conversation): Promise<void> => {
      if (id !== undefined) await this.#conversations.change(principal, id, conversation, change);
    };
    // A chat that is not kept is a conversation for this one turn, unless its request names another.
    const ownName = view.route.conversation ? undefined : `chat:${principal.id} ${id ?? randomUUID()}`;
    view.route.conversation ??= ownName;
    await parts.views.refresh(view);
    const leave = this.#enter(principal.id);
    // Saved before its id is given out, so that the next message cannot find a wider selection.
    await save((now) => ({ ...now, model: choice.name, tools })).catch((error) => {
      leave();
      throw error;
    });

    return async (tell) => {
      const ended = parts.running.add(caller);
      const started = performance.now();
      const { timeoutSeconds } = parts.settings.chat;
      const late = new Failure("timeout", `There was no answer within ${timeoutSeconds} s (chat.timeout).`);
      const timer = setTimeout(() => caller.abort(late), timeoutSeconds * 1000);
      const head = { conversation: id, model: `${choice.name}/${choice.model}` };
      await tell({ type: "start", ...head });

      const toolbox = new Toolbox(parts, asker, { ...conversation, tools: usable }, isNative);
      const added: Message[] = [{ role: "user", text: asked.message }];
      const { instructions } = asked;
      const ending: Ending = {
        ...head,
        ...(await runTurn({
          ...asker,
          parts,
          toolbox,
          tell,
          ask,
          instructions,
          earlier: conversation.messages,
          added,
        })),
      };
      clearTimeout(timer);

      // A message that came to nothing is not kept, so that it can be sent again.
      const isHeard = added.some((one) => one.role === "assistant" && (one.text || one.calls.length > 0));
      await save((now) => ({
        ...now,
        workingSet: toolbox.workingSet,
        messages: [...now.messages, ...(isHeard ? added : [])],
      })).catch((error) => {
        Object.assign(ending, { stop: "failed", problem: toProblem(error, parts.log, caller.requestId) });
      });
      parts.audit.note(principal, {
        action: "chat",
        subject: head.model,
        outcome: ending.problem?.code ?? "ok",
        requestId: caller.requestId,
        ms: Math.round(performance.now() - started),
        details: ending.usage,
      });
      if (id === undefined && ownName) void dropConversation(parts, ownName);
      ended();
      leave();
      return ending;
    };
  }

  #enter(account: string): () => void {
    const turns = this.#turns;
    if (turns.length >= MAX_TURNS || turns.filter((one) => one === account).length >= MAX_TURNS_EACH) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_TURNS_EACH} answers at once for you, or ${MAX_TURNS} in all, is reached.`,
      );
    }
    turns.push(account);
    return () => void turns.splice(turns.indexOf(account), 1);
  }

  /** The models' code is loaded here, so that a gateway on which nobody chats does not pay for it. */
  async #open({ view }: Asker, { name }: Choice): Promise<(step: Step) => Promise<StepResult>> {
    const { settings } = this.#parts;
    const { openLanguageModel, takeStep } = await import("@toolyard/models");
    const model = openLanguageModel(settings.models, { provider: name }, `providers.${name}`, this.#env);
    return (step) => {
      // The caller's profile may have changed since the last step.
      choose(settings, view.profiles, name);
      return takeStep(model, step).catch((error) => {
        throw new Failure("unavailable", `${model.name} did not answer: ${model.explain(error)}`);
      });
    };
  }

  /** A server that was asked for by name must be usable, and no other is started for it. */
  async #reach({ principal, view, caller }: Asker, { servers, allow }: ToolSelection): Promise<void> {
    if (allow.length === 0) return;
    if (!servers) await view.current();
    // Each server that is still starting is waited for on this signal.
    setMaxListeners(0, caller.signal);
    await Promise.all(
      (servers ?? []).map(async (only) =>
        (await this.#parts.views.open(principal, { ...view.route, only })).reached(caller.signal),
      ),
    );
  }
}
