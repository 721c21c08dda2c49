import { randomBytes, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Failure } from "@toolyard/base";
import type { Env, Settings } from "@toolyard/config";
import type { Message, Step, StepResult } from "@toolyard/models";
import type { Logger } from "@toolyard/telemetry";
import type { Call } from "../../core/calls/call.ts";
import type { RateLimiter } from "../../core/calls/rate-limiter.ts";
import type { RunningCalls } from "../../core/calls/running-calls.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { Audit } from "../../core/identity/audit.ts";
import type { Conversations } from "../../core/servers/views/conversations.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import { type ChatStore, EMPTY_CHAT, type StoredChat, type ToolSelection } from "./chat-store.ts";
import { type ChatToolSearch, ChatTools } from "./chat-tools.ts";
import type { EmitChatEvent, TurnResult } from "./events.ts";
import { chooseModel, type ModelChoice, searchesNatively } from "./model-choice.ts";
import type { ChatInput } from "./request.ts";
import { runTurn } from "./turn.ts";

const MAX_TURNS = 200;
const MAX_TURNS_EACH = 20;

type ChatCaller = Pick<Call, "principal" | "view" | "caller">;

export interface ChatDeps {
  toolSearch: ChatToolSearch;
  runCall: RunCall;
  rateLimiter: RateLimiter;
  running: RunningCalls;
  views: Views;
  conversations: Conversations;
  audit: Audit;
  settings: Settings;
  env: Env;
  log: Logger;
}

/** Adds to what is stored of a turn, for a chat whose client does not stay for the answer. */
export interface TurnKeeper {
  id: string;
  atStart(chat: StoredChat): Partial<StoredChat>;
  atEnd(chat: StoredChat, result: TurnResult, wasAnswered: boolean): Partial<StoredChat>;
}

export function newChatId(): string {
  return randomBytes(12).toString("hex");
}

export type ChatService = ReturnType<typeof createChatService>;

/** Starts turns, and gives each its deadline, its stored chat and its audit event. */
export function createChatService(deps: ChatDeps, chats: ChatStore) {
  const { settings, views, runCall, log, rateLimiter, running, toolSearch, audit, conversations, env } = deps;
  /** The account of each turn that is running. */
  const turns: string[] = [];

  /** Rejects if the turn cannot begin. Otherwise it gives the function that runs it, which never rejects. */
  async function startTurn(
    chatCaller: ChatCaller,
    input: ChatInput,
    keeper?: TurnKeeper,
  ): Promise<(emit: EmitChatEvent) => Promise<TurnResult>> {
    const { principal, view, caller } = chatCaller;
    const stored =
      input.conversation === undefined ? undefined : await chats.get(principal, input.conversation);
    const choice = chooseModel(settings, view.profiles, input.model ?? stored?.model);
    const isNative = searchesNatively(settings, choice);
    const askModel = await openModel(chatCaller, choice);
    const tools = input.tools ?? (stored ?? EMPTY_CHAT).tools;
    const usable = choice.tools ? tools : { allow: [], deny: [] };
    await requireServers(chatCaller, usable);
    const refusal = await rateLimiter.check(principal, view);
    if (refusal) throw refusal;
    const id = keeper?.id ?? input.conversation ?? (input.store ? newChatId() : undefined);
    if (id !== undefined) await chats.requireRoom();
    const chat = { ...(stored ?? EMPTY_CHAT), model: choice.name, tools };
    const save = async (change: (now: StoredChat) => StoredChat): Promise<void> => {
      if (id !== undefined) await chats.change(principal, id, chat, change);
    };
    // A chat that is not stored is a conversation for this one turn, unless the request names another.
    const ownName = view.route.conversation ? undefined : `chat:${principal.id} ${id ?? randomUUID()}`;
    view.route.conversation ??= ownName;
    await views.refresh(view);
    const releaseSlot = takeSlot(principal.id);
    // The chat is saved before its id is given out, so that the next message cannot get more tools.
    await save((now) => ({
      ...now,
      model: choice.name,
      tools,
      ending: undefined,
      ...keeper?.atStart(now),
    })).catch((error) => {
      releaseSlot();
      throw error;
    });

    return async (emit) => {
      const ended = running.add(caller);
      const started = performance.now();
      const { timeoutSeconds } = settings.chat;
      const timeout = new Failure(
        "timeout",
        `There was no answer within ${timeoutSeconds} s (chat.timeout).`,
      );
      const timer = setTimeout(() => caller.abort(timeout), timeoutSeconds * 1000);
      const head = { conversation: id, model: `${choice.name}/${choice.model}` };
      await emit({ type: "start", ...head });

      const chatTools = new ChatTools(toolSearch, view, { ...chat, tools: usable }, isNative);
      const added: Message[] = [{ role: "user", text: input.message }];
      const context = { ...chatCaller, tools: chatTools, emit, runCall, views, settings, log };
      const turn = { ...context, askModel, instructions: input.instructions, earlier: chat.messages, added };
      const result: TurnResult = { ...head, ...(await runTurn(turn)) };
      clearTimeout(timer);

      // A message that got no answer is not kept, so that it can be sent again.
      const wasAnswered = added.some((one) => one.role === "assistant" && (one.text || one.calls.length > 0));
      await save((now) => ({
        ...now,
        workingSet: chatTools.workingSet,
        messages: [...now.messages, ...(wasAnswered ? added : [])],
        ...keeper?.atEnd(now, result, wasAnswered),
      })).catch((error) => {
        Object.assign(result, { stop: "failed", problem: toProblem(error, log, caller.requestId) });
      });
      audit.record(principal, {
        action: "chat",
        subject: head.model,
        outcome: result.problem?.code ?? "ok",
        requestId: caller.requestId,
        ms: Math.round(performance.now() - started),
        details: result.usage,
      });
      if (id === undefined && ownName) void conversations.tryToEnd(ownName);
      ended();
      releaseSlot();
      return result;
    };
  }

  function takeSlot(account: string): () => void {
    if (turns.length >= MAX_TURNS || turns.filter((one) => one === account).length >= MAX_TURNS_EACH) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_TURNS_EACH} answers at once for you, or ${MAX_TURNS} in all, is reached.`,
      );
    }
    turns.push(account);
    return () => void turns.splice(turns.indexOf(account), 1);
  }

  /** The import is lazy, so that a gateway on which nobody chats does not load the models' libraries. */
  async function openModel(
    { view }: ChatCaller,
    { name }: ModelChoice,
  ): Promise<(step: Step) => Promise<StepResult>> {
    const { openLanguageModel, takeStep } = await import("@toolyard/models");
    const model = openLanguageModel(settings.models, { provider: name }, `providers.${name}`, env);
    return (step) => {
      // The caller's profile may have changed since the last step.
      chooseModel(settings, view.profiles, name);
      return takeStep(model, step).catch((error) => {
        throw new Failure("unavailable", `${model.name} did not answer: ${model.explain(error)}`);
      });
    };
  }

  /** Rejects if a server that the chat names cannot be used. It starts no server that the chat leaves out. */
  async function requireServers(
    { principal, view, caller }: ChatCaller,
    { servers, allow }: ToolSelection,
  ): Promise<void> {
    if (allow.length === 0) return;
    if (!servers) await view.currentCatalog();
    // Each server that is still starting is waited for on this signal.
    setMaxListeners(0, caller.signal);
    const scoped = (servers ?? []).map((onlyServer) => views.open(principal, { ...view.route, onlyServer }));
    await Promise.all(scoped.map(async (opening) => (await opening).serverCatalog(caller.signal)));
  }

  return { startTurn };
}
