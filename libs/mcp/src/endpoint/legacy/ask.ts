import { deferred, Failure, type JsonObject, objectOf, RpcError, unlessAborted } from "@toolyard/base";
import { EndpointGone, type RpcBus } from "@toolyard/store";
import { errorOf, type Response } from "../../messages.ts";
import type { Question, QuestionBatch } from "../../questions.ts";
import type { CallReply } from "../http/reply.ts";
import { questionForLegacy } from "./translate.ts";

interface Answer {
  session: string;
  response: Response;
}

/**
 * Sends questions to a legacy client as requests on the call's stream. Each request's id is an RPC address, so
 * the answer finds its way back to this process from any replica.
 */
export async function askClient(
  rpc: RpcBus,
  session: string,
  reply: CallReply,
  round: QuestionBatch,
  signal: AbortSignal,
): Promise<JsonObject> {
  async function askOne(question: Question): Promise<JsonObject> {
    const answered = deferred<Response>();
    const rpcEndpoint = rpc.serve<Answer>(async (answer) => {
      if (answer.session !== session)
        throw new Failure("forbidden", "This session was not asked that question.");
      answered.resolve(answer.response);
    });
    try {
      reply.send({ id: rpcEndpoint.address, ...questionForLegacy(question) });
      const response = await unlessAborted(answered.promise, signal);
      const error = errorOf(response);
      if (error) throw new RpcError(error);
      return objectOf("result" in response && response.result);
    } finally {
      rpcEndpoint.close();
      if (signal.aborted)
        reply.send({ method: "notifications/cancelled", params: { requestId: rpcEndpoint.address } });
    }
  }

  const answers = Object.entries(round.inputRequests).map(async ([key, question]) => [
    key,
    await askOne(question),
  ]);
  return Object.fromEntries(await Promise.all(answers));
}

export async function deliverAnswer(rpc: RpcBus, session: string, response: Response): Promise<void> {
  try {
    await rpc.request(String(response.id), { session, response } satisfies Answer);
  } catch (error) {
    // A client can still answer a question that was withdrawn. The late answer is dropped.
    if (!(error instanceof EndpointGone)) throw error;
  }
}
