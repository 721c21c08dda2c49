import { settlesWithin } from "@toolyard/base";
import { printStderr } from "../output/print.ts";
import { type ApiClient, bodyOf } from "./api-client.ts";

const POLL_MS = 1500;

/** Prints the approvals that a run waits for, since the run would otherwise seem to hang. Never rejects. */
export async function reportPendingApprovals(
  api: ApiClient,
  isOurs: (approval: { user: string; server: string; tool: string; arguments: unknown }) => boolean,
  running: Promise<unknown>,
): Promise<void> {
  const reported = new Set<string>();
  for (let polls = 1; !(await settlesWithin(running, POLL_MS * Math.min(polls, 10))); polls++) {
    const listed = await bodyOf(api.approvals.$get({ query: {} })).catch(() => undefined);
    if (!listed) return;
    for (const approval of listed.approvals) {
      const { id, why, deciders, url } = approval;
      if (isOurs(approval) && !reported.has(id)) {
        printStderr(`Waiting for approval ${id}, because ${why}.`);
        printStderr(
          `It can be decided by ${deciders}, ${url ? `at ${url}` : "in the console"} or with: toolyard approval approve ${id}`,
        );
      }
      reported.add(id);
    }
  }
}
