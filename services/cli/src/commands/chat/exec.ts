import { spawnSync } from "node:child_process";
import { ExitCode } from "../../output/exit.ts";
import { isConfirmed, propose } from "./proposal.ts";
import { type ChatFlags, readPrompt } from "./send-message.ts";

export async function exec(words: string[], flags: ChatFlags): Promise<void> {
  const shell = process.env.SHELL || undefined;
  const instructions = `Propose a command for the user's task. They will read it, and may run it with ${shell ?? "the system's shell"} on ${process.platform}, in ${process.cwd()}. Use tools only to find things out. End with exactly one fenced code block, which holds the command and nothing else.`;
  const command = (await propose(await readPrompt(words), instructions, flags)).trim();
  if (!command) throw new Error("The model proposed an empty command.");
  if (!(await isConfirmed(command, "Run it?", "It was not run."))) return;
  const { status, error } = spawnSync(command, { shell: shell ?? true, stdio: "inherit" });
  if (error) throw error;
  process.exitCode = status ?? ExitCode.failed;
}
