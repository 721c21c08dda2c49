import { textsIn } from "@toolyard/mcp";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { reportPendingApprovals } from "../../client/pending-approvals.ts";
import { sessionHeader } from "../../client/session-header.ts";
import { ExitCode } from "../../output/exit.ts";
import { printJson, printRaw, printStderr } from "../../output/print.ts";
import { readSource } from "./read-source.ts";

export async function run(file: string, flags: ClientFlags & { session?: string }): Promise<void> {
  const code = await readSource(file);
  const result = await withApi(flags, async (api, isLocal) => {
    const header = sessionHeader(flags.session, isLocal);
    const me = await bodyOf(api.me.$get());
    const running = bodyOf(api.scripts.$post({ header, json: { code } }));
    void reportPendingApprovals(api, ({ user }) => user === me.name, running);
    return running;
  });
  if (result.isError) process.exitCode = ExitCode.failed;
  if (flags.json) return printJson(result);
  // Only what the script returned goes to stdout, so that it can be piped.
  const [first = "", ...logs] = textsIn(result);
  for (const text of logs) printStderr(text);
  (result.isError ? printStderr : printRaw)(first);
}
