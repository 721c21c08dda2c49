import { type JsonObject, objectOf, stringOf } from "../../api/json.ts";
import { requestOf } from "../../api/mcp-session.ts";
import type { ListedTool } from "../../api/queries.ts";
import { createStore } from "../../api/store.ts";

/** Each call holds one of the six connections that a browser allows a site, and the page needs the rest. */
const MAX_RUNNING = 3;
/** Results can be large, so only this many tools keep theirs. */
const MAX_KEPT = 20;

interface PendingQuestion {
  id: number;
  question: JsonObject;
  reply(json: string): void;
}

export interface Run {
  id: number;
  /** The arguments that were sent, as JSON text. */
  sent: string;
  /** Present while the call runs. */
  cancel?(): void;
  progress?: JsonObject;
  /** The id of the approval that the call waits for. */
  approval?: string;
  questions: PendingQuestion[];
  result?: JsonObject;
  error?: string;
}

/** Each tool's latest run, by its name. A call goes on when its form is no longer on the page. */
export const runs = createStore<ReadonlyMap<string, Run>>(new Map());
let nextId = 1;

export function runningNames(all = runs.get()): string[] {
  return [...all].flatMap(([name, { cancel }]) => (cancel ? name : []));
}

// Closing the tab would cancel the calls, so the browser asks first.
addEventListener("beforeunload", (event) => runningNames().length > 0 && event.preventDefault());

export async function startRun({ name, server, originalName }: ListedTool, sent: string): Promise<void> {
  const running = runningNames();
  if (running.includes(name)) return;
  const id = nextId++;
  const update = (change: (run: Run) => Partial<Run>): void =>
    runs.set((all) => {
      const run = all.get(name);
      return run?.id === id ? new Map(all).set(name, { ...run, ...change(run) }) : all;
    });
  const stop = new AbortController();
  const cancel = (): void => {
    const effect = runs.get().get(name)?.approval ? "It was not run." : "It may have had an effect.";
    stop.abort(new Error(`You cancelled the call. ${effect}`));
  };
  runs.set((all) => {
    const kept = [...all].filter(
      ([other, run], index) => other !== name && (run.cancel || index > all.size - MAX_KEPT),
    );
    return new Map(kept).set(name, { id, sent, cancel, questions: [] });
  });

  function onProgress(progress: JsonObject): void {
    const waiting = objectOf(progress._meta)["toolyard/waiting"];
    update(() => ({
      progress: waiting ? undefined : progress,
      approval: stringOf(objectOf(waiting).approval),
    }));
  }
  function ask(question: JsonObject): Promise<string> {
    return new Promise((resolve) => {
      const asked: PendingQuestion = {
        id: nextId++,
        question,
        reply(json) {
          update(({ questions }) => ({ questions: questions.filter((other) => other !== asked) }));
          resolve(json);
        },
      };
      update(({ questions }) => ({ questions: [...questions, asked] }));
    });
  }
  const ended = { cancel: undefined, approval: undefined, questions: [] };
  try {
    if (running.length >= MAX_RUNNING)
      throw new Error(
        `Nothing was run, since ${MAX_RUNNING} calls are running already. Wait for one, or run this as a job.`,
      );
    const params = `{"name":${JSON.stringify(originalName)},"arguments":${sent},"_meta":{"progressToken":1}}`;
    const result = await requestOf(server, "tools/call", params, { signal: stop.signal, onProgress, ask });
    update(() => ({ ...ended, result }));
  } catch (error) {
    update(() => ({ ...ended, error: error instanceof Error ? error.message : String(error) }));
  }
}
