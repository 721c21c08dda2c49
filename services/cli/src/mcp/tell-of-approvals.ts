import { isDeepStrictEqual } from "node:util";
import { type JsonObject, settlesWithin } from "@toolyard/base";
import { type ApiClient, bodyOf } from "../api-client.ts";
import { complain } from "../output.ts";

const LOOK_MS = 1500;

/** Says what a run waits for, since otherwise it would seem to hang. It never rejects. */
export async function tellOfApprovals(
  api: ApiClient,
  server: string,
  calls: Array<{ tool: string; arguments: JsonObject }>,
  running: Promise<unknown>,
): Promise<void> {
  const told = new Set<string>();
  for (let looks = 1; !(await settlesWithin(running, LOOK_MS * Math.min(looks, 10))); looks++) {
    const listed = await bodyOf(api.approvals.$get({ query: {} })).catch(() => undefined);
    if (!listed) return;
    for (const { id, tool, why, ...approval } of listed.approvals) {
      const isOurs =
        approval.server === server &&
        calls.some((call) => isDeepStrictEqual(call, { tool, arguments: approval.arguments }));
      if (isOurs && !told.has(id)) {
        complain(`Waiting for approval ${id}, because ${why}.`);
        complain(`Whoever may decide it can do so in the console, or with: toolyard approval approve ${id}`);
      }
      told.add(id);
    }
  }
}
