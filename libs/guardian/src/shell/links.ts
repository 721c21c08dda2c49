import { posix } from "node:path";
import type { Word } from "./words.ts";

const LINKERS = new Set(["ln", "link"]);
/** Programs that can put a link in place by moving, copying or unpacking one. */
const MOVERS = new Set("mv cp rename rsync install tar bsdtar unzip 7z cpio pax patch ditto".split(" "));
const GIT_MOVERS = new Set(
  "am apply checkout checkout-index cherry-pick clone merge mv pull rebase reset restore revert stash submodule switch worktree".split(
    " ",
  ),
);

/** Whether the command exists to create links. */
export function makesLinks(command: Word[]): boolean {
  return LINKERS.has(programOf(command));
}

/** Whether the command is known to move or create links. An unlisted program might still do so. */
export function movesLinks(command: Word[]): boolean {
  const program = programOf(command);
  if (program === "git") return command.some(({ value }) => GIT_MOVERS.has(value));
  return LINKERS.has(program) || MOVERS.has(program);
}

function programOf([program]: Word[]): string {
  return posix.basename(program?.value ?? "");
}
