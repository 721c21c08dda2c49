import { bounded } from "@toolyard/base";
import { type Logger, pino } from "pino";
import { printable } from "./printable.ts";

export type { Logger };

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"];

const MAX_LINES = 1000;
/** Callers and servers choose some of what is logged, so no text in a line is longer than this. */
const MAX_TEXT_LENGTH = 4000;

let bufferLine: ((text: string) => void) | undefined;

/** Shows a question on stderr, and buffers the log until the returned function is called. */
export function showQuestion(question: string): () => void {
  const buffered: string[] = [];
  process.stderr.write(question);
  bufferLine = (text) => {
    if (buffered.push(text) === MAX_LINES)
      process.stderr.write(`\n${buffered.splice(0).join("")}${question}`);
  };
  return () => {
    bufferLine = undefined;
    process.stderr.write(buffered.join(""));
  };
}

/** Logs to stderr, as JSON lines or, when a person is reading, as plain lines. */
export function createLogger(level: string, readable: boolean): Logger {
  const write = (whole: string): void => {
    const line =
      whole.length > MAX_TEXT_LENGTH
        ? `${JSON.stringify(bounded(JSON.parse(whole), MAX_TEXT_LENGTH))}\n`
        : whole;
    const text = readable ? toReadable(line) : line;
    if (bufferLine) bufferLine(text);
    else process.stderr.write(text);
  };
  return pino({ level, base: undefined, formatters: { level: (label) => ({ level: label }) } }, { write });
}

function toReadable(line: string): string {
  const { level, time: _time, msg, server, ...fields } = JSON.parse(line);
  const subject = server === undefined ? "" : `${server}: `;
  const details = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const text = printable(`${level}: ${subject}${msg}${details.join("")}`);
  // Later lines are indented, so that a line break in a server's text cannot pass for a new log entry.
  return `${text.replaceAll("\n", "\n    ")}\n`;
}
