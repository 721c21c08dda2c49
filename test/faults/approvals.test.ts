import { expect, test } from "vitest";
import { toolyard } from "../e2e/harness.ts";
import { inboxOf, mount, startNode } from "../e2e/hub-harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { apiWithToken, member } from "../e2e/team-harness.ts";

test.each(["SIGKILL", "SIGTERM"])(
  "C1: after a restart (%s) and two approvals, a call has run at most once, as approved",
  async (signal) => {
    const cluster = { gateways: 1, workers: 0 };
    const before = await toolyard({ cluster });
    const first = await mount(before, "box");
    const ada = await member(before, "ada", { role: "admin", scopes: ["call", "approve"] });
    const job = await jobsAt(before).submit("box__shell", first.risky("job"));
    const calling = before.call("box__shell", first.risky("call")).catch(() => undefined);
    await expect.poll(inboxOf(before).list).toHaveLength(2);
    const approvals = await inboxOf(before).list();
    await before.stop(signal);
    expect((await calling)?.detail).toBe(
      signal === "SIGTERM"
        ? "Toolyard stopped while the call waited for approval. Nothing was run."
        : undefined,
    );

    const after = await toolyard({ home: before.home, cluster });
    const both = [after, apiWithToken(after, ada.token)].map(inboxOf);
    for (const approval of approvals) {
      const statuses = (await Promise.all(both.map((inbox) => inbox.approve(approval)))).map(
        ({ status }) => status,
      );
      expect(statuses.sort()).toEqual([approval.job ? 200 : expect.any(Number), 409]);
    }
    await first.stop();
    startNode(after.url, first.added, { box: first.box });
    expect(await jobsAt(after).ended(job)).toMatchObject({ status: "succeeded" });
    expect(first.runs()).toEqual(["job"]);
  },
);
