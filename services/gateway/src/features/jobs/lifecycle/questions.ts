import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { Failure, type JsonObject, sizeOf, unpackError } from "@toolyard/base";
import { MAX_QUESTIONS_BYTES, questionsTooLarge } from "@toolyard/dispatch";
import { missingCapabilities, type QuestionBatch } from "@toolyard/mcp";
import type { JobContext } from "./context.ts";
import { type Job, type JobQuestion, openQuestionsOf } from "./job.ts";
import type { JobRecords } from "./records.ts";

/** The owner of a job that is no task answers through the API, as a person. */
const OWNERS_CAPABILITIES = { elicitation: { form: {}, url: {} } };

export function capabilitiesOf({ task }: Job): JsonObject {
  return task?.capabilities ?? OWNERS_CAPABILITIES;
}

/** Puts a server's questions in its job's record, where the owner can answer them on any replica. */
export class JobQuestions {
  readonly #context: JobContext;
  readonly #job: Job;
  /** What an earlier attempt asked. A worker asks the same again, and a reply may have come meanwhile. */
  readonly #inherited: Set<JobQuestion>;

  constructor(context: JobContext, job: Job) {
    this.#context = context;
    this.#job = job;
    this.#inherited = new Set(job.questions);
  }

  /** `alsoSave` is written with the questions. If `handedOver` aborts, they stay in the record. */
  async ask(
    round: QuestionBatch,
    signal: AbortSignal,
    handedOver: AbortSignal,
    alsoSave: Partial<Job>,
  ): Promise<JsonObject> {
    const { records } = this.#context;
    const { id } = this.#job;
    const asked = Object.entries(round.inputRequests).map(([key, question]) =>
      this.#questionFor(key, question),
    );
    const isAsked = (one: JobQuestion): boolean => asked.some((other) => other.id === one.id);
    await records.change(id, ({ questions = [] }) => {
      const added = asked.filter((one) => !questions.some((other) => other.id === one.id));
      return { ...alsoSave, questions: withinLimit([...questions, ...added]) };
    });
    try {
      const job = await records.waitFor(id, (now) => !openQuestionsOf(now).some(isAsked), signal);
      if (!job?.questions) throw new Failure("cancelled", "The job has ended.");
      return Object.fromEntries(
        job.questions.filter(isAsked).map(({ key, reply }) => [key, answerIn(reply)]),
      );
    } finally {
      const remove = ({ questions = [] }: Job): Partial<Job> => ({
        questions: questions.filter((one) => !isAsked(one)),
      });
      if (!handedOver.aborted) await records.change(id, remove).catch(() => {});
    }
  }

  #questionFor(key: string, question: JobQuestion["question"]): JobQuestion {
    // The process that holds the connection has checked this too, but a worker is not trusted to have.
    const { config } = this.#context.servers.find(this.#job.server)?.entry ?? {};
    const isOff =
      config &&
      config.transport !== "local" &&
      ((question.method === "sampling/createMessage" && !config.sampling) ||
        (question.method === "roots/list" && !config.roots));
    if (isOff || (!this.#job.detached && missingCapabilities(question, capabilitiesOf(this.#job))))
      throw new Failure("forbidden", "The caller may not be asked that.");
    const same = [...this.#inherited].find(
      (one) => one.key === key && isDeepStrictEqual(one.question, question),
    );
    if (same) this.#inherited.delete(same);
    return same ?? { id: randomBytes(8).toString("hex"), key, question };
  }
}

/** Stores replies, by their questions' ids. Resolves with the number that were for a question which was open. */
export async function replyToQuestions(
  records: JobRecords,
  id: string,
  replies: Map<string, JobQuestion["reply"]>,
): Promise<number> {
  let count = 0;
  await records.change(id, (job) => {
    count = openQuestionsOf(job).filter((one) => replies.has(one.id)).length;
    const questions = job.questions?.map((one) => ({ ...one, reply: one.reply ?? replies.get(one.id) }));
    return count > 0 ? { questions: withinLimit(questions ?? []) } : undefined;
  });
  return count;
}

function answerIn(reply: JobQuestion["reply"]): JsonObject | undefined {
  if (reply && "error" in reply) throw unpackError(reply.error);
  return reply?.answer;
}

function withinLimit(questions: JobQuestion[]): JobQuestion[] {
  if (sizeOf(questions) > MAX_QUESTIONS_BYTES) throw questionsTooLarge();
  return questions;
}
