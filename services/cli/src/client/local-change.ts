import { warn } from "../output/print.ts";

/** Someone who has not signed in may believe that they have changed their team's gateway. */
export function warnOfLocalChange(whyUnused: string): void {
  warn(
    `This changed the store on this machine, where ${whyUnused}. To use your team's gateway, run: toolyard login URL`,
  );
}
