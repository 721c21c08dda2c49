import { hash } from "node:crypto";
import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { maskSecrets } from "@toolyard/config";
import { type Logger, printable } from "@toolyard/telemetry";

/** A log that has reached this size replaces the one older file that is kept. */
const MAX_LOG_BYTES = 1024 * 1024;
/** A longer line is dropped whole, since cutting it could cut a secret and so unmask it. */
export const MAX_LINE_LENGTH = 32 * 1024;
export const LINE_OMITTED = "(a very long line was left out)";
const TAIL_LINES = 10;
const TAIL_LINE_LENGTH = 300;

/** Collects what a process prints outside the protocol, for error messages and for its server's log file. */
export class StderrLog {
  readonly #file: string;
  readonly #log: Logger;
  readonly #isLogged: () => boolean;
  readonly #secrets: string[];
  #tail: string[] = [];
  /** The line in progress; null while an overlong one is being skipped. */
  #partial: string | null = "";

  constructor(server: string, folder: string, secrets: string[], log: Logger, isLogged: () => boolean) {
    this.#file = join(folder, logName(server));
    // Output is masked line by line, so each line of a multi-line secret counts as a secret.
    this.#secrets = secrets.flatMap((secret) => secret.split(/\r?\n/)).filter((line) => line.trim() !== "");
    this.#log = log;
    this.#isLogged = isLogged;
  }

  write(text: string): void {
    const lines = ((this.#partial ?? "") + text).split("\n");
    const rest = lines.pop() ?? "";
    if (this.#partial === null) {
      if (lines.length === 0) return;
      lines[0] = LINE_OMITTED;
    }
    this.#partial = rest.length > MAX_LINE_LENGTH ? null : rest;
    this.addLines(lines.map(unlessOverlong));
  }

  addLines(lines: string[]): void {
    const nonEmpty = lines.map((line) => line.trimEnd()).filter(Boolean);
    if (nonEmpty.length === 0) return;
    this.#tail = [...this.#tail, ...nonEmpty.slice(-TAIL_LINES)].slice(-TAIL_LINES);
    if (this.#isLogged()) this.#append(`${this.#sanitise(nonEmpty.join("\n"))}\n`);
  }

  tail(): string {
    return [...this.#tail, this.#partial ?? ""]
      .map((line) => this.#sanitise(line).slice(0, TAIL_LINE_LENGTH))
      .join("\n")
      .trim();
  }

  #sanitise(text: string): string {
    return printable(maskSecrets(text, this.#secrets));
  }

  #append(text: string): void {
    const file = this.#file;
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
      if (size > 0 && size + Buffer.byteLength(text) > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
      appendFileSync(file, text, { mode: 0o600 });
    } catch (err) {
      this.#log.debug({ err }, "the server's log could not be written");
    }
  }
}

function unlessOverlong(line: string): string {
  return line.length > MAX_LINE_LENGTH ? LINE_OMITTED : line;
}

function logName(server: string): string {
  if (/^[\w-]{1,100}$/.test(server)) return `${server}.log`;
  const digest = hash("sha256", server, "hex").slice(0, 8);
  return `${server.replace(/[^\w-]/g, "_").slice(0, 100)}-${digest}.log`;
}
