import { type JsonObject, objectOf } from "@toolyard/base";
import { type Id, RELATED_TASK } from "@toolyard/mcp";
import type { CallListener } from "./open-questions.ts";

/** Where a task's messages go, once the request that made the task has been answered. */
export interface TaskRoute {
  taskId: string;
  listener: CallListener;
  onStatus(state: JsonObject): void;
  /** Resolves when the call has ended, with whether the task may still be running. */
  ended: Promise<boolean>;
}

interface Entry extends TaskRoute {
  /** The request that made the task. The server knows its id as the progress token. */
  requestId: Id;
  progressToken: unknown;
}

/** The tasks that calls are following on one connection. There is at most one for each running call. */
export class TaskRoutes {
  readonly #entries = new Set<Entry>();
  readonly #onAbandoned: (requestId: Id) => void;

  constructor(onAbandoned: (requestId: Id) => void) {
    this.#onAbandoned = onAbandoned;
  }

  get listeners(): CallListener[] {
    return [...this.#entries].map(({ listener }) => listener);
  }

  add(entry: Entry): void {
    this.#entries.add(entry);
    void entry.ended.then((mayBeRunning) => {
      this.#entries.delete(entry);
      if (mayBeRunning) this.#onAbandoned(entry.requestId);
    });
  }

  byTask(id: unknown): Entry | undefined {
    return [...this.#entries].find(({ taskId }) => taskId === id);
  }

  byRequest(id: Id): Entry | undefined {
    return [...this.#entries].find(({ requestId }) => requestId === id);
  }
}

export function isTaskStatus(method: string): boolean {
  return method === "notifications/tasks/status" || method === "notifications/tasks";
}

/** The id of the task that a legacy server says these params belong to. */
export function relatedTaskOf(params: unknown): unknown {
  return objectOf(objectOf(objectOf(params)._meta)[RELATED_TASK]).taskId;
}

/** The server's task id means nothing to the caller, who could mistake it for one of Toolyard's. */
export function withoutRelatedTask(body: JsonObject): JsonObject {
  if (!(RELATED_TASK in objectOf(body._meta))) return body;
  const { _meta, ...rest } = body;
  const { [RELATED_TASK]: _task, ...others } = objectOf(_meta);
  return Object.keys(others).length === 0 ? rest : { ...rest, _meta: others };
}

/** In 2025-11-25, the answer to a task's question names the task too. */
export function withRelatedTask(body: JsonObject, taskId: unknown): JsonObject {
  return { ...body, _meta: { ...objectOf(body._meta), [RELATED_TASK]: { taskId } } };
}
