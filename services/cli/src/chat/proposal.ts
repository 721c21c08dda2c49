import { confirm } from "@clack/prompts";
import { unmistakable } from "@toolyard/telemetry";
import { withApi } from "../api-client.ts";
import { complain, count, emit, isInteractive, say } from "../output.ts";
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

/** Shows the proposal, and asks. With nobody to ask, it prints it as it is, for a pipe. */
export async function isConfirmed(proposal: string, question: string, otherwise: string): Promise<boolean> {
  if (!isInteractive()) {
    emit(proposal);
    complain(`${otherwise} There is no terminal to confirm it on.`);
    return false;
  }
  const lines = proposal.replace(/\n$/, "").split("\n");
  say(lines.map((line) => line.split("\t").map(unmistakable).join("\t")).join("\n"));
  // Its first lines may have scrolled out of sight.
  const answer = await confirm({
    message: `${question} (${count(lines.length, "line")})`,
    initialValue: false,
  });
  if (answer !== true) complain(otherwise);
  return answer === true;
}
