import { objectOf, parseJson } from "@toolyard/base";
import { withApi } from "../api-client.ts";
import { ExitCode, UsageError } from "../exit.ts";
import { sayJson } from "../output.ts";
import { type ChatFlags, converse, serversIn, typedAndPiped } from "./converse.ts";

export async function ask(words: string[], flags: ChatFlags & { json?: boolean }): Promise<void> {
  const message = await typedAndPiped(words);
  if (!message) throw new UsageError("Give a question, or pipe one in.");
  const json = {
    message,
    model: flags.model,
    tools: { servers: serversIn(flags.mcp ?? ["all"]) },
    store: false,
  };
  await withApi(flags, async (api) => {
    if (!flags.json) return converse(api, json, { prints: true });
    const answer = objectOf(parseJson(await (await api.chat.$post({ json })).text()));
    sayJson(answer);
    if (answer.stop !== "answered") process.exitCode = ExitCode.failed;
  });
}
