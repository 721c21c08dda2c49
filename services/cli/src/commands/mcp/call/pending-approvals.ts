import { isDeepStrictEqual } from "node:util";
import { type JsonObject, settlesWithin } from "@toolyard/base";
import { type ApiClient, bodyOf } from "../../../client/api-client.ts";
import { printStderr } from "../../../output/print.ts";

const POLL_MS = 1500;

/** Prints the approvals that a run waits for, since the run would otherwise seem to hang. Never rejects. */
export async function reportPendingApprovals(
  api: ApiClient,
  server: string,
  calls: Array<{ tool: string; arguments: JsonObject }>,
  running: Promise<unknown>,
): Promise<void> {
  const reported = new Set<string>();
  for (let polls = 1; !(await settlesWithin(running, POLL_MS * Math.min(polls, 10))); polls++) {
    const listed = await bodyOf(api.approvals.$get({ query: {} })).catch(() => undefined);
    if (!listed) return;
    for (const { id, tool, why, deciders, url, ...approval } of listed.approvals) {
      const isOurs =
        approval.server === server &&
        calls.some((call) => isDeepStrictEqual(call, { tool, arguments: approval.arguments }));
      if (isOurs && !reported.has(id)) {
        printStderr(`Waiting for approval ${id}, because ${why}.`);
        printStderr(
          `It can be decided by ${deciders}, ${url ? `at ${url}` : "in the console"} or with: toolyard approval approve ${id}`,
        );
      }
      reported.add(id);
    }
  }
}
