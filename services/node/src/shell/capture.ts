import { truncate } from "@toolyard/base";
import { MAX_OUTPUT } from "../tools/tool.ts";

const HEAD = MAX_OUTPUT / 5;
const TAIL = MAX_OUTPUT / 2 - HEAD;

/** The start and the end of one output stream, which is where a command says what matters. */
export class Capture {
  #head = "";
  #tail = "";
  #length = 0;

  add(text: string): void {
    this.#length += text.length;
    const taken = this.#tail === "" ? truncate(text, HEAD - this.#head.length) : "";
    this.#head += taken;
    this.#tail = (this.#tail + text.slice(taken.length)).slice(-TAIL).replace(/^[\udc00-\udfff]/, "");
  }

  toString(): string {
    const lost = this.#length - this.#head.length - this.#tail.length;
    return this.#head + (lost > 0 ? `\n[${lost} characters were cut here.]\n` : "") + this.#tail;
  }
}
