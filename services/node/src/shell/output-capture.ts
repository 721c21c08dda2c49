import { truncate } from "@toolyard/base";

// Each of the two streams gets half of a result's 50,000 characters.
const HEAD_LENGTH = 10_000;
const TAIL_LENGTH = 15_000;

/** Keeps the start and the end of an output stream, which is where a command prints what matters. */
export class OutputCapture {
  #head = "";
  #tail = "";
  #length = 0;

  add(text: string): void {
    this.#length += text.length;
    const taken = this.#tail === "" ? truncate(text, HEAD_LENGTH - this.#head.length) : "";
    this.#head += taken;
    this.#tail = (this.#tail + text.slice(taken.length)).slice(-TAIL_LENGTH).replace(/^[\udc00-\udfff]/, "");
  }

  toString(): string {
    const lost = this.#length - this.#head.length - this.#tail.length;
    return this.#head + (lost > 0 ? `\n[${lost} characters were cut here.]\n` : "") + this.#tail;
  }
}
