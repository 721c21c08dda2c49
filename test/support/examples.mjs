import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./home.mjs";

/** The page's shell examples that begin with this word, as one script. */
export function examples(page, word) {
  const blocks = [...readFileSync(join(ROOT, page), "utf8").matchAll(/```sh\n(.*?)```/gs)];
  return blocks.flatMap(([, script]) => (script.startsWith(word) ? [script] : [])).join("");
}
