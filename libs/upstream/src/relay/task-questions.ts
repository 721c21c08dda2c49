import { hash } from "node:crypto";
import { Failure, isObject, type JsonObject } from "@toolyard/base";
import type { CallerChannel, Question } from "@toolyard/mcp";
import type { Call } from "../calls/call.ts";
import { unreadableReply } from "../transport/transport.ts";
import { questionsOf } from "./caller-capabilities.ts";
import type { ServerTask } from "./server-task.ts";

const MAX_QUESTIONS = 1000;

/** The questions of a modern task. Every poll repeats the open ones, and the caller is asked each once. */
export class TaskQuestions {
  readonly #task: ServerTask;
  readonly #call: Call;
  readonly #caller: CallerChannel;
  /** Digests of the keys, since a key can be of any length. */
  readonly #asked = new Set<string>();
  readonly #batches = new Map<AbortController, string[]>();
  #open = new Set<string>();

  constructor(task: ServerTask, call: Call, caller: CallerChannel) {
    this.#task = task;
    this.#call = call;
    this.#caller = caller;
    task.signal.addEventListener("abort", () => {
      for (const batch of this.#batches.keys()) batch.abort(task.signal.reason);
    });
  }

  /** Takes the questions that the latest poll shows as open. */
  update(inputRequests: JsonObject): void {
    this.#task.signal.throwIfAborted();
    this.#open = new Set(Object.keys(inputRequests));
    // A batch can only be withdrawn whole, so it stays while the server wants any of its answers.
    for (const [batch, keys] of this.#batches) {
      if (!keys.some((key) => this.#open.has(key)))
        batch.abort(new Failure("cancelled", "The server withdrew its question."));
    }
    const added = Object.entries(inputRequests).filter(([key]) => !this.#asked.has(digestOf(key)));
    if (added.length === 0) return;
    if (this.#asked.size + added.length > MAX_QUESTIONS)
      throw unreadableReply(this.#call.server.name, `its task asks more than ${MAX_QUESTIONS} questions`);
    for (const [key] of added) this.#asked.add(digestOf(key));
    this.#ask(questionsOf(Object.fromEntries(added), this.#call)).catch((error) => this.#task.fail(error));
  }

  async #ask(inputRequests: Record<string, Question>): Promise<void> {
    const keys = Object.keys(inputRequests);
    const batch = new AbortController();
    this.#batches.set(batch, keys);
    try {
      const answers = await this.#caller.ask({ inputRequests }, batch.signal).finally(() => {
        this.#batches.delete(batch);
      });
      // A question that the caller left out is asked again after the next poll.
      for (const key of keys) if (!isObject(answers[key])) this.#asked.delete(digestOf(key));
      const wanted = keys.filter((key) => isObject(answers[key]) && this.#open.has(key));
      if (wanted.length === 0) return;
      const inputResponses = Object.fromEntries(wanted.map((key) => [key, answers[key]]));
      await this.#task.request("tasks/update", { inputResponses }).catch((error) => {
        // A task that has moved on meanwhile may refuse answers that it no longer needs.
        if (wanted.some((key) => this.#open.has(key))) throw error;
      });
    } catch (error) {
      if (!batch.signal.aborted) throw error;
    }
  }
}

function digestOf(key: string): string {
  return hash("sha256", key, "base64url");
}
