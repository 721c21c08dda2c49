import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "../support/home.mjs";
import { run, start } from "../support/processes.mjs";

/**
 * Follows a page's shell examples in their order, each in a terminal of its own. `placeholders` has what a
 * reader would write in place of the page's example values, and may be added to on the way.
 */
export function openPage(
  page: string,
  place: { cwd: string; env: object },
  placeholders: Map<string, string>,
) {
  const unread = [...readFileSync(join(ROOT, page), "utf8").matchAll(/```sh\n(.*?)```/gs)].map(
    ([, script]) => script,
  );

  function next(): string {
    const script = unread.shift();
    if (script === undefined) throw new Error(`${page} has no more examples.`);
    return [...placeholders].reduce((text, [blank, value]) => text.replaceAll(blank, value), script);
  }

  return {
    unread,
    /** Resolves with what the next example printed, once it has succeeded. */
    async run(): Promise<string> {
      const script = next();
      const { code, stdout, stderr } = await run("bash", ["-ec", script], place);
      expect(code, script + stdout + stderr).toBe(0);
      return stdout;
    },
    /** Leaves the next example running, or a line that an earlier one printed. */
    start(script = next()) {
      const running = start("bash", ["-ec", script], { ...place, detached: true });
      async function interrupt(): Promise<void> {
        if (!running.hasExited) process.kill(-running.pid, "SIGINT");
        await running.exited;
      }
      onTestFinished(interrupt);
      return Object.assign(running, { interrupt });
    },
  };
}
