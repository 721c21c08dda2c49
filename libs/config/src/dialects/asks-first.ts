import { type Finding, warningAt } from "../errors/problem.ts";

/** An entry cannot ask for approval, so the user is told where that is set. */
export function asksFirst(): Finding {
  return warningAt(
    [],
    'the client asks before some of its tools run; to keep that, set "approval" in a profile',
  );
}
