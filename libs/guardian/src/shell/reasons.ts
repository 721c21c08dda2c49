import type { Script } from "./script.ts";
import { UncoveredError } from "./words.ts";

const MAX_NAMED = 20;
const MAX_QUOTED_LENGTH = 200;

/** Collects everything that the rules do not cover in one script, so that an approver reads all of it. */
export class Reasons {
  readonly #unmatched = new Set<string>();
  readonly #others = new Set<string>();

  get isEmpty(): boolean {
    return this.#unmatched.size + this.#others.size === 0;
  }

  addUnmatched(command: string): void {
    this.#unmatched.add(command);
  }

  add(reason: string): void {
    this.#others.add(reason);
  }

  /** Runs a check, and keeps the reason if it throws an `UncoveredError`. */
  async collect(check: () => unknown): Promise<void> {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof UncoveredError)) throw error;
      this.add(error.message);
    }
  }

  /** Completes "because …". It also names the redirections, since they are part of what is approved. */
  describe(files: Script["files"]): string {
    const redirections = files.map(
      ({ word, access }) => `${access === "read" ? "input from" : "output to"} ${quote(word.value)}`,
    );
    return [
      this.#unmatched.size > 0 && `no --shell-allow pattern matches ${listOf(this.#unmatched, " or ")}`,
      listOf(this.#others, ", and "),
      files.length > 0 && `it redirects ${listOf(new Set(redirections), " and ")}`,
    ]
      .filter(Boolean)
      .join(", and ");
  }
}

export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

function listOf(items: Set<string>, separator: string): string {
  const rest = items.size > MAX_NAMED ? [`${items.size - MAX_NAMED} more`] : [];
  return [...[...items].slice(0, MAX_NAMED), ...rest].join(separator);
}
