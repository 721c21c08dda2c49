import { Failure, InFlight } from "@toolyard/base";
import { ClientTimeout } from "../../client-timeout.ts";
import type { Id } from "../../messages.ts";

interface RunningRequest {
  id: Id;
  controller: AbortController;
}

/** The legacy requests that this process is serving, by session. Two requests may have the same id. */
export class RunningRequests {
  readonly #bySession = new Map<string, InFlight<RunningRequest>>();

  /** Returns a function that removes the request. */
  add(session: string, request: RunningRequest): () => void {
    const requests = this.#bySession.get(session) ?? new InFlight();
    this.#bySession.set(session, requests);
    const remove = requests.add(request);
    return () => {
      remove();
      if (requests.size === 0) this.#bySession.delete(session);
    };
  }

  /** Cancels the session's requests that have the id, or all of them. */
  cancel(session: string, id?: Id, hasTimedOut = false): void {
    for (const request of this.#bySession.get(session) ?? []) {
      if (id === undefined || request.id === id) {
        request.controller.abort(
          hasTimedOut ? new ClientTimeout() : new Failure("cancelled", "The client cancelled the request."),
        );
      }
    }
  }
}
