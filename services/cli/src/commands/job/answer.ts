import { objectOf, stringOf } from "@toolyard/base";
import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { UsageError } from "../../output/exit.ts";
import { print } from "../../output/print.ts";
import { argumentsOf, readInvocations } from "../mcp/call/invocations.ts";
import { choicesOf, parametersOf, typesOf } from "../mcp/call/typed-values.ts";
import { jobIdParam } from "./job.ts";

type ShownQuestion = NonNullable<ShownJob["questions"]>[number];

export async function answer(
  id: string,
  words: string[],
  flags: ClientFlags & { question?: string; decline?: boolean },
): Promise<void> {
  const [values, stray] = await readInvocations(["The question", ...words]);
  if (!values || stray) throw new UsageError("Write each value as key=value, and quote spaces.");
  if (flags.decline && words.length > 0) throw new UsageError("--decline takes no values.");
  await withApi(flags, async (api) => {
    const { param } = jobIdParam(id);
    const { questions = [] } = await bodyOf(api.jobs[":id"].$get({ param }));
    const [question, another] = questions.filter((one) => (flags.question ?? one.id) === one.id);
    if (!question) throw new Error("The job has no such question waiting.");
    if (another)
      throw new UsageError(
        `The job has several questions.\n${questions.map((one) => questionText(param.id, one)).join("\n")}`,
      );
    const schema = objectOf(question.params?.requestedSchema);
    const content =
      flags.decline || question.params?.mode === "url" ? undefined : argumentsOf(values, schema);
    const missing = [schema.required ?? []]
      .flat()
      .filter((key) => content && !Object.hasOwn(content, String(key)));
    if (missing.length > 0)
      throw new UsageError(`The question needs ${missing.join(", ")}.\n${questionText(param.id, question)}`);
    const json = { action: flags.decline ? "decline" : "accept", content } as const;
    await api.jobs[":id"].questions[":question"].$post({ param: { ...param, question: question.id }, json });
  });
  print(flags.decline ? "Declined." : "Answered.");
}

/** The question, and the command that answers it. */
export function questionText(job: string, { id, params = {} }: ShownQuestion): string {
  const schema = objectOf(params.requestedSchema);
  const values = [...parametersOf(schema)].map(([key, of]) => {
    const choices = choicesOf(of, schema);
    return ` ${key}=<${(choices.length > 0 ? choices : [...typesOf(of, schema)]).join("|")}>`;
  });
  const asked = [stringOf(params.message), stringOf(params.url)].join(" ").trim();
  return `The server asks: ${asked}\nAnswer with: toolyard job answer ${job} --question ${id}${values.join("")}`;
}
