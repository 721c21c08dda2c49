import { deferred, Failure, type JsonObject, objectOf, RpcError, unlessAborted } from "@toolyard/base";
import { EndpointGone, type RpcBus } from "@toolyard/store";
import { errorOf, type Response } from "../../messages.ts";
import type { Question, Round } from "../../questions.ts";
import type { Reply } from "../reply.ts";
import { questionForLegacy } from "./translate.ts";

interface Answer {
  session: string;
  response: Response;
}

/**
 * Puts questions to a legacy client as requests on the call's stream. Each has a switchboard
 * address for its id, which leads the answer back here from any replica.
 */
export async function askClient(
  switchboard: RpcBus,
  session: string,
  reply: Reply,
  round: Round,
  signal: AbortSignal,
): Promise<JsonObject> {
  async function askOne(question: Question): Promise<JsonObject> {
    const answered = deferred<Response>();
    const desk = switchboard.serve<Answer>(async (answer) => {
      if (answer.session !== session) throw notAsked();
      answered.resolve(answer.response);
    });
    try {
      reply.send({ id: desk.address, ...questionForLegacy(question) });
      const response = await unlessAborted(answered.promise, signal);
      const error = errorOf(response);
      if (error) throw new RpcError(error);
      return objectOf("result" in response && response.result);
    } finally {
      desk.close();
      if (signal.aborted)
        reply.send({ method: "notifications/cancelled", params: { requestId: desk.address } });
    }
  }

  const answers = Object.entries(round.inputRequests).map(async ([key, question]) => [
    key,
    await askOne(question),
  ]);
  return Object.fromEntries(await Promise.all(answers));
}

export async function deliverAnswer(switchboard: RpcBus, session: string, response: Response): Promise<void> {
  try {
    await switchboard.request(String(response.id), { session, response } satisfies Answer);
  } catch (error) {
    // A question that was withdrawn can still be answered; the answer is simply late.
    if (!(error instanceof EndpointGone)) throw error;
  }
}

function notAsked(): Failure {
  return new Failure("forbidden", "This session was not asked that question.");
}
