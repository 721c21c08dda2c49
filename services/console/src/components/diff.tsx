import { diffLines } from "diff";
import type { ReactNode } from "react";
import { CodeBlock } from "./text.tsx";
import { VisibleText } from "./visible-text.tsx";

/** Past this many lines, neighbours of one kind share an element. */
const MAX_SEPARATE_LINES = 300;

/** Shows the lines of a unified diff. With `whole`, no part is scrolled out of sight. */
export function Diff({ text, whole }: { text: string; whole?: boolean }): ReactNode {
  const lines = text.replace(/\n$/, "").split("\n");
  const runs: { at: number; sign: string; text: string }[] = [];
  for (const [at, line] of lines.entries()) {
    const [last, sign] = [runs.at(-1), line.charAt(0)];
    if (lines.length > MAX_SEPARATE_LINES && last?.sign === sign) last.text += `\n${line}`;
    else runs.push({ at, sign, text: line });
  }
  return (
    <CodeBlock whole={whole}>
      {runs.map(({ at, sign, text }) => {
        const Tag = (sign === "+" && "ins") || (sign === "-" && "del") || "span";
        return (
          <Tag key={at} className={text.includes("\n") ? "lines" : "line"} data-sign={sign}>
            <VisibleText text={text} />
          </Tag>
        );
      })}
    </CodeBlock>
  );
}

/** Every line of two texts, with the sign that a unified diff gives it. */
export function diffOf(before: string, after: string): string {
  const whole = [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return (diffLines(before, after, { timeout: 200 }) ?? whole)
    .flatMap(({ value, added, removed }) => {
      const sign = (added && "+") || (removed && "-") || " ";
      return value === ""
        ? []
        : value
            .replace(/\n$/, "")
            .split("\n")
            .map((line) => sign + line);
    })
    .join("\n");
}
