import { objectOf, parseJson } from "@toolyard/base";
import { withApi } from "../../client/api-client.ts";
import { ExitCode, UsageError } from "../../output/exit.ts";
import { printJson } from "../../output/print.ts";
import { type ChatFlags, parseServerList, readPrompt, sendChatMessage } from "./send-message.ts";

export async function ask(words: string[], flags: ChatFlags): Promise<void> {
  const message = await readPrompt(words);
  if (!message) throw new UsageError("Give a question, or pipe one in.");
  const tools = { servers: parseServerList(flags.mcp ?? ["all"]) };
  const json = { message, model: flags.model, tools, store: false };
  await withApi(flags, async (api) => {
    if (!flags.json) return sendChatMessage(api, json, { prints: true });
    const answer = objectOf(parseJson(await (await api.chat.$post({ json })).text()));
    printJson(answer);
    if (answer.stop !== "answered") process.exitCode = ExitCode.failed;
  });
}
