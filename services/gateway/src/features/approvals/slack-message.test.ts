import { expect, test } from "vitest";
import { slackMessage } from "./slack-message.ts";

const approval = {
  status: "pending",
  caller: { name: "ada" },
  server: "s",
  tool: "t",
  createdAt: 0,
  expiresAt: 600_000,
};

test("a tool's name cannot mention anyone, make a link or leave its code span in Slack", () => {
  const { text } = slackMessage(
    { ...approval, tool: "`<!channel>\n<https://x|y>&" },
    "https://hub/#/approvals/1",
  );

  expect(text).toBe(
    "*Approval needed:* `ada` wants to call `s/'&lt;!channel&gt; &lt;https://x|y&gt;&amp;`.\nIt can be decided by an admin, within 10 minutes. <https://hub/#/approvals/1|Review it>",
  );
});

test.each([
  ["approved", "lee", "`lee` approved the call of `s/t` by `ada`."],
  ["expired", undefined, "Nobody decided in time on the call of `s/t` by `ada`."],
  ["withdrawn", "lee", "The call of `s/t` by `ada` was withdrawn."],
])("an approval that is %s is one sentence", (status, decider, text) => {
  expect(slackMessage({ ...approval, status, decider }, undefined).text).toBe(text);
});
