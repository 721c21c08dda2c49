import { randomUUID } from "node:crypto";
import {
  deferred,
  Failure,
  isFailure,
  type JsonObject,
  objectOf,
  settlesWithin,
  sizeOf,
  stopAll,
  unlessAborted,
} from "@toolyard/base";
import type { Caller, Question } from "@toolyard/mcp";
import type { AccessRechecker } from "../../core/identity/access-rechecker.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { LiveUpdates } from "../../core/identity/live-updates.ts";
import type { Principal } from "../../core/identity/principal.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { type ChatService, newChatId, type TurnKeeper } from "./chat-service.ts";
import { chatKeyOf, type Ending } from "./chat-store.ts";
import type { TurnResult } from "./events.ts";
import type { ChatInput } from "./request.ts";
import { LEASE_MS, type RunningAnswer, type RunningAnswers } from "./running-answers.ts";
import { ShownTurn } from "./shown-messages.ts";

const MIN_SAVE_MS = 150;
/** A larger answer is saved less often. */
const SAVED_BYTES_A_MS = 2000;

export interface BackgroundDeps {
  service: ChatService;
  answers: RunningAnswers;
  updates: LiveUpdates;
  views: Views;
  authenticator: Authenticator;
  rechecker: AccessRechecker;
}

/** A turn that outlives its request. It keeps its progress in the store, where any replica can show it. */
export class BackgroundAnswer {
  readonly chatId: string;
  readonly #deps: BackgroundDeps;
  readonly #principal: Principal;
  readonly #input: ChatInput;
  readonly #key: string;
  readonly #turn: ShownTurn;
  readonly #record: RunningAnswer;
  readonly #waiting = new Map<string, (reply: JsonObject) => void>();
  #changed = deferred();

  constructor(deps: BackgroundDeps, principal: Principal, input: ChatInput) {
    this.chatId = input.conversation ?? newChatId();
    this.#deps = deps;
    this.#principal = principal;
    this.#input = input;
    this.#key = chatKeyOf(principal, this.chatId);
    this.#turn = new ShownTurn(input.message);
    this.#record = { id: randomUUID(), after: 0, messages: this.#turn.messages };
  }

  /** Resolves once the answer has begun, and rejects if it cannot. */
  async start(view: View, plain: Caller): Promise<void> {
    const { service, answers, rechecker, updates } = this.#deps;
    const caller: Caller = {
      ...plain,
      capabilities: { elicitation: { form: {}, url: {} } },
      ask: ({ inputRequests }, signal) => this.#ask(inputRequests, signal),
    };
    await answers.begin(this.#key, this.#record);
    const run = await service
      .startTurn({ principal: this.#principal, view, caller }, this.#input, this.#keeper())
      .catch(async (error) => {
        await answers.end(this.#key);
        throw error;
      });
    const stopWatching = stopAll(
      answers.commands.watch(this.#record.id, () => this.#changed.resolve()),
      rechecker.add({ expiresAt: this.#principal.expiresAt, recheck: () => this.#recheck(view, caller) }),
    );
    const running = run(async (event) => {
      this.#turn.add(event);
      this.#changed.resolve();
    });
    void this.#keepSaved(running, caller).then(async () => {
      stopWatching();
      // If this fails, the lease runs out.
      await answers.end(this.#key).catch(() => {});
      updates.announce("answers", this.#principal.id);
    });
  }

  #keeper(): TurnKeeper {
    const { message } = this.#input;
    return {
      id: this.chatId,
      atStart: ({ messages }) => {
        this.#record.after = messages.length;
        return { ending: { stop: "answering", unanswered: message } };
      },
      atEnd: ({ shownCalls }, result, wasAnswered) => ({
        shownCalls: this.#turn.addedTo(shownCalls),
        ending: endingOf(result, wasAnswered ? undefined : message),
      }),
    };
  }

  /** Saves each change and obeys the user's commands, until the turn has ended. */
  async #keepSaved(running: Promise<unknown>, caller: Caller): Promise<void> {
    const { answers, updates } = this.#deps;
    void running.then(() => this.#changed.resolve());
    do {
      this.#changed = deferred();
      try {
        await answers.save(this.#key, this.#record);
        updates.announce("answers", this.#principal.id);
        const { isStopped, replies = {} } = await answers.takeCommands(this.#record);
        if (isStopped) caller.abort(new Failure("cancelled", "You stopped the answer."));
        for (const [id, reply] of Object.entries(replies)) this.#waiting.get(id)?.(reply);
      } catch {
        // The store reports its own outages, and the answer goes on.
      }
      await settlesWithin(this.#changed.promise, LEASE_MS / 4);
    } while (!(await settlesWithin(running, MIN_SAVE_MS + sizeOf(this.#record) / SAVED_BYTES_A_MS)));
  }

  async #ask(questions: Record<string, Question>, signal: AbortSignal): Promise<JsonObject> {
    const call = this.#turn.lastCall;
    if (!call) throw new Failure("invalid", "No call is running.");
    const replies = Object.entries(questions).map(async ([key, { params }]) => {
      const [id, reply] = [randomUUID(), deferred<JsonObject>()];
      this.#waiting.set(id, reply.resolve);
      call.questions = [...(call.questions ?? []), { id, params: objectOf(params) }];
      this.#changed.resolve();
      try {
        return [key, await unlessAborted(reply.promise, signal)];
      } finally {
        this.#waiting.delete(id);
        call.questions = call.questions?.filter((question) => question.id !== id);
        this.#changed.resolve();
      }
    });
    return Object.fromEntries(await Promise.all(replies));
  }

  /** With no request left to be cut off, the answer itself follows its user's rights. */
  async #recheck(view: View, caller: Caller): Promise<void> {
    try {
      await this.#deps.views.update(
        view,
        await this.#deps.authenticator.principalOf(this.#principal.credential),
      );
    } catch (error) {
      if (isFailure(error, "unauthenticated", "forbidden", "not_found"))
        caller.abort(new Failure("cancelled", "Your access has ended."));
    }
  }
}

function endingOf({ stop, problem }: TurnResult, unanswered: string | undefined): Ending | undefined {
  if (stop !== "answered") return { stop, detail: problem?.detail, unanswered };
  return unanswered === undefined
    ? undefined
    : { stop: "failed", detail: "The model answered with nothing.", unanswered };
}
