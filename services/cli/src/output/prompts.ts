import { isCancel, password } from "@clack/prompts";
import { Interrupted } from "./exit.ts";

export async function askForSecret(message: string): Promise<string> {
  return exitIfCancelled(await password({ message })) ?? "";
}

/** Ctrl-C at a prompt ends the command, as it does elsewhere. */
export function exitIfCancelled<Answer>(answer: Answer): Exclude<Answer, symbol> {
  if (isCancel(answer)) throw new Interrupted("SIGINT");
  // The only symbol that a prompt gives is the one for cancelling.
  return answer as Exclude<Answer, symbol>;
}
