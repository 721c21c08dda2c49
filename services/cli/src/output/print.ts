import { stringifyJson } from "@toolyard/base";
import { printable } from "@toolyard/telemetry";

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printStderr(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  printStderr(`warning: ${text}`);
}

/** Prints a tool's output and a final line break. It is unchanged in a pipe, and escaped on a terminal. */
export function printRaw(text: string): void {
  const shown = process.stdout.isTTY ? printable(text.replaceAll("\r\n", "\n")) : text;
  process.stdout.write(shown.endsWith("\n") ? shown : `${shown}\n`);
}

/** Whether there is a person to ask. */
export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

export function printJson(value: unknown): void {
  // `printable` can only change the inside of strings, and its escapes are valid JSON.
  print(stringifyJson(value, 2));
}

/** Lines with aligned columns. Further lines of a row's last cell are indented under it. */
export function table(cells: string[][], indent = ""): string {
  const rows = cells.map((row) => row.map(printable));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) => {
    const padded = row.slice(0, -1).map((cell, column) => `${cell.padEnd(widths[column] ?? 0)}  `);
    const head = indent + padded.join("");
    return (head + row.at(-1)?.replaceAll("\n", `\n${" ".repeat(head.length)}`)).trimEnd();
  });
  return lines.join("\n");
}

export function pluralise(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
