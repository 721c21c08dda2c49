import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { unlessAborted } from "@toolyard/base";
import type { ApprovalRequest, AskPerson } from "@toolyard/guardian";
import { showQuestion, unmistakable } from "@toolyard/telemetry";
import pLimit from "p-limit";

const ANSWER_MS = 10 * 60_000;
/** What is typed before a question, or in this time, was not meant as its answer. */
const SETTLE_MS = 500;
const SCREENFUL = 1000;

/** Asks whoever is at the terminal, one question at a time. */
export function askOnTerminal(input: NodeJS.ReadStream): AskPerson {
  const inTurn = pLimit(1);

  async function ask(petition: ApprovalRequest, withdrawn: AbortSignal): Promise<boolean | undefined> {
    if (withdrawn.aborted || input.readableEnded) return undefined;
    // Read only while asking, since a job in the background is stopped when it reads its terminal.
    const lines = createInterface({ input, terminal: false });
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), ANSWER_MS);
    lines.on("close", () => over.abort());
    const signal = AbortSignal.any([withdrawn, over.signal]);
    let resumeLogs = (): void => {};
    try {
      await sleep(SETTLE_MS, undefined, { signal });
      resumeLogs = showQuestion(questionOf(petition));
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

  return (petition, signal) => unlessAborted(inTurn(ask, petition, signal), signal);
}

function questionOf({
  action: { tool, caller, subject, details, description },
  why,
}: ApprovalRequest): string {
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
  return `\n${lines.map(unmistakable).join("\n")}`;
}

const QUOTING = {
  breakLength: Infinity,
  compact: true,
  depth: null,
  maxArrayLength: null,
  maxStringLength: null,
};
