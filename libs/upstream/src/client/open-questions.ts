import { Failure, type JsonObject, toErrorObject } from "@toolyard/base";
import {
  ErrorCode,
  type Id,
  isId,
  type Notification,
  type Question,
  type Request,
  type Response,
} from "@toolyard/mcp";

const MAX_OPEN_QUESTIONS = 256;

/** Receives the notifications and questions that a server sends about one call. */
export interface CallListener {
  notify(notification: Notification): void;
  answer(question: Question, withdrawn: AbortSignal): Promise<JsonObject>;
}

/** The requests that a legacy server sends us. Each gets a response, unless the server withdraws it. */
export class OpenQuestions {
  readonly #respond: (response: Response) => void;
  readonly #open = new Map<
    Id,
    { listener: CallListener; controller: AbortController; answered: Promise<void> }
  >();

  constructor(respond: (response: Response) => void) {
    this.#respond = respond;
  }

  receive({ id, method, params }: Request, listener: CallListener | undefined): void {
    if (method === "ping") {
      this.#respond({ id, result: {} });
    } else if (!listener) {
      this.#refuse(id, "Toolyard cannot tell which call this request belongs to, so it has nobody to ask.");
    } else if (this.#open.size >= MAX_OPEN_QUESTIONS || this.#open.has(id)) {
      this.#refuse(id, `At most ${MAX_OPEN_QUESTIONS} requests, with distinct ids, can be open at once.`);
    } else {
      const controller = new AbortController();
      const finish = (response: Response): void => {
        if (this.#open.delete(id)) this.#respond(response);
      };
      const answered = listener.answer({ method, params: params ?? undefined }, controller.signal).then(
        (result) => finish({ id, result }),
        (error) => finish({ id, error: toErrorObject(error) }),
      );
      this.#open.set(id, { listener, controller, answered });
    }
  }

  /** Resolves when the listener has answered the questions that it has been asked so far. */
  async answeredBy(listener: CallListener): Promise<void> {
    const own = [...this.#open.values()].filter((question) => question.listener === listener);
    await Promise.all(own.map(({ answered }) => answered));
  }

  withdraw(id: unknown): void {
    if (!isId(id)) return;
    this.#open.get(id)?.controller.abort(new Failure("cancelled", "The server withdrew its question."));
    this.#open.delete(id);
  }

  withdrawAll(): void {
    for (const id of this.#open.keys()) this.withdraw(id);
  }

  #refuse(id: Id, message: string): void {
    this.#respond({ id, error: { code: ErrorCode.methodNotFound, message } });
  }
}
