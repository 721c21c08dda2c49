import { confirm } from "@clack/prompts";
import { withApi } from "../api-client.ts";
import { complain, isInteractive } from "../output.ts";
import { type ChatFlags, converse, serversIn } from "./converse.ts";

const FENCED = /^(`{3,})[^`\n]*\n(.*?)^\1[ \t]*$/gms;

/** Has the model answer with one fenced block, and resolves with what is in it. */
export async function propose(message: string, instructions: string, flags: ChatFlags): Promise<string> {
  const tools = { servers: serversIn(flags.mcp ?? []) };
  const request = { message, instructions, model: flags.model, tools, store: false };
  const answer = await withApi(flags, (api) => converse(api, request, { prints: false }));
  const [block, another] = answer.replaceAll("\r\n", "\n").matchAll(FENCED);
  if (block && !another) return block[2] ?? "";
  throw new Error(`The model did not make one proposal. It said:\n${answer}`);
}

export async function isConfirmed(question: string, otherwise: string): Promise<boolean> {
  const answer = isInteractive() && (await confirm({ message: question, initialValue: false }));
  if (answer !== true)
    complain(isInteractive() ? otherwise : `${otherwise} There is no terminal to confirm it on.`);
  return answer === true;
}
