import { stringifyJson } from "@toolyard/base";
import { printable } from "@toolyard/telemetry/printable";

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

/** Lines with aligned columns, one for each row. */
export function table(cells: string[][], indent = ""): string {
  const rows = cells.map((row) => row.map(oneLine));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) => {
    const padded = row.slice(0, -1).map((cell, column) => `${cell.padEnd(widths[column] ?? 0)}  `);
    return (indent + padded.join("") + row.at(-1)).trimEnd();
  });
  return lines.join("\n");
}

/** A row for each of the lines in a last column. Only the first has the other cells. */
export function rowsWith(cells: string[], lines: string[]): string[][] {
  return lines.map((line, index) => [...cells.map((cell) => (index === 0 ? cell : "")), line]);
}

function oneLine(cell: string): string {
  return printable(cell)
    .replace(/[\n\u2028\u2029]/g, "\\n")
    .replaceAll("\t", " ");
}

export function pluralise(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
