import { realpath } from "node:fs/promises";
import { readText, replaceFile } from "@toolyard/config/basics";
import { createPatch, FILE_HEADERS_ONLY } from "diff";
import { isInteractive, printStderr } from "../../output/print.ts";
import { isConfirmed, propose } from "./proposal.ts";
import { type ChatFlags, readPrompt } from "./send-message.ts";

const BOM = "\ufeff";

export async function edit(words: string[], flags: ChatFlags & { file: string }): Promise<void> {
  const { file } = flags;
  const before = await readText(file);
  if (before === undefined) throw new Error(`There is no file ${file}.`);
  const plain = before.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const longest = (plain.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  const instructions = `Propose the change that the user asks for in their file. Use tools only to find things out. End with exactly one code block, fenced with ${fence}, which holds the whole file as it should be.`;
  const message = `${await readPrompt(words)}\n\nThe file ${file}:\n${fence}\n${plain.replace(/\n$/, "")}\n${fence}`;
  const after = restoreFileFormat(before, await propose(message, instructions, flags));
  if (after === before) return printStderr("The model proposed no change.");

  const patch = createPatch(file, before, after, undefined, undefined, { headerOptions: FILE_HEADERS_ONLY });
  // On a terminal, an escaped carriage return at the end of every line would only be noise.
  const shown = isInteractive() ? patch.replaceAll("\r\n", "\n") : patch;
  if (!(await isConfirmed(shown, "Apply it?", "The file was not changed."))) return;
  if ((await readText(file)) !== before)
    throw new Error(`${file} has changed meanwhile, and was left as it is.`);
  await replaceFile(await realpath(file), after);
}

/** Restores the file's byte order mark, CRLF and final line break, which a model does not preserve. */
function restoreFileFormat(before: string, proposed: string): string {
  const ended = before === "" || before.endsWith("\n") ? proposed : proposed.replace(/\n$/, "");
  return (
    (before.startsWith(BOM) ? BOM : "") + (before.includes("\r\n") ? ended.replaceAll("\n", "\r\n") : ended)
  );
}
