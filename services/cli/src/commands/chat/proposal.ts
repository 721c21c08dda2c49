import { confirm } from "@clack/prompts";
import { escapeInvisible } from "@toolyard/telemetry/printable";
import { withApi } from "../../client/api-client.ts";
import { isInteractive, pluralise, print, printRaw, printStderr } from "../../output/print.ts";
import { type ChatFlags, parseServerList, sendChatMessage } from "./send-message.ts";

const FENCED = /^(`{3,})[^`\n]*\n(.*?)^\1[ \t]*$/gms;

/** Has the model answer with one fenced block, and resolves with what is in it. */
export async function propose(message: string, instructions: string, flags: ChatFlags): Promise<string> {
  const tools = { servers: parseServerList(flags.mcp ?? []) };
  const request = { message, instructions, model: flags.model, tools, store: false };
  const answer = await withApi(flags, (api) => sendChatMessage(api, request, { prints: false }));
  const [block, another] = answer.replaceAll("\r\n", "\n").matchAll(FENCED);
  if (block && !another) return block[2] ?? "";
  throw new Error(`The model did not make one proposal. It said:\n${answer}`);
}

/** Shows the proposal and asks for confirmation. Without a terminal, it only prints the proposal, for a pipe. */
export async function isConfirmed(proposal: string, question: string, otherwise: string): Promise<boolean> {
  if (!isInteractive()) {
    printRaw(proposal);
    printStderr(`${otherwise} There is no terminal to confirm it on.`);
    return false;
  }
  const lines = proposal.replace(/\n$/, "").split("\n");
  print(lines.map((line) => line.split("\t").map(escapeInvisible).join("\t")).join("\n"));
  // The count is shown because the first lines may have scrolled out of sight.
  const answer = await confirm({
    message: `${question} (${pluralise(lines.length, "line")})`,
    initialValue: false,
  });
  if (answer !== true) printStderr(otherwise);
  return answer === true;
}
