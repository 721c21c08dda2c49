import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { unlessAborted } from "@toolyard/base";
import type { ApprovalRequest, AskPerson } from "@toolyard/guardian";
import { escapeInvisible, showQuestion } from "@toolyard/telemetry";
import pLimit from "p-limit";

const ANSWER_TIMEOUT_MS = 10 * 60_000;
/** Input typed before a question appears, or within this time, is not taken as the answer. */
const SETTLE_MS = 500;
const SCREENFUL = 1000;

/** Asks whoever is at the terminal, one question at a time. */
export function askOnTerminal(input: NodeJS.ReadStream): AskPerson {
  const serialise = pLimit(1);

  async function ask(request: ApprovalRequest, withdrawn: AbortSignal): Promise<boolean | undefined> {
    if (withdrawn.aborted || input.readableEnded) return undefined;
    // The terminal is read only while asking, since a background job is stopped when it reads its terminal.
    const lines = createInterface({ input, terminal: false });
    const finished = new AbortController();
    const timer = setTimeout(() => finished.abort(), ANSWER_TIMEOUT_MS);
    lines.on("close", () => finished.abort());
    const signal = AbortSignal.any([withdrawn, finished.signal]);
    let resumeLogs = (): void => {};
    try {
      await sleep(SETTLE_MS, undefined, { signal });
      resumeLogs = showQuestion(questionOf(request));
      const [answer] = await once(lines, "line", { signal });
      return /^y(?:es)?$/i.test(answer.trim());
    } catch {
      process.stderr.write("\nThe request was withdrawn.\n");
      return undefined;
    } finally {
      clearTimeout(timer);
      lines.close();
      resumeLogs();
    }
  }

  return (request, signal) => unlessAborted(serialise(ask, request, signal), signal);
}

function questionOf({ action, why }: ApprovalRequest): string {
  const { tool, caller, subject, details, description } = action;
  // The subject comes last, where nothing that the caller wrote can push it off the screen.
  const fields = Object.entries({ "the caller says": description, ...details, ...subject });
  const shown = fields.filter(([, value]) => value !== undefined);
  const lines = [
    `Caller ${caller} wants to use ${tool}. It needs approval, because ${why}.`,
    ...shown.map(([name, value]) => `  ${name}: ${inspect(value, QUOTING)}`),
  ];
  const { length } = lines.join("");
  const warning = length > SCREENFUL ? `It is ${length} characters long, so scroll up to its start. ` : "";
  lines.push(`${warning}Allow this ${tool} call? [y/N] `);
  return `\n${lines.map(escapeInvisible).join("\n")}`;
}

const QUOTING = {
  breakLength: Infinity,
  compact: true,
  depth: null,
  maxArrayLength: null,
  maxStringLength: null,
};
