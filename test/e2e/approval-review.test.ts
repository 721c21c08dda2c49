import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { fixture, toolyard, until } from "./harness.ts";
import { inboxOf, mount } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { devBox } from "./node-harness.ts";
import { member } from "./team-harness.ts";

const MARKED = {
  servers: { plain: fixture("plain") },
  settings: { profiles: { default: { approval: { "*": "prompt" } } } },
};

test("a node's file change comes with a diff, which only those who may decide are given", async () => {
  const running = await toolyard({ settings: { profiles: { default: {} } } });
  const files = {
    "private/a": "hidden\nold\n",
    "private/big": "line\n".repeat(300_000),
    "private/binary": "\0",
  };
  const box = devBox({ files });
  const args = ["--tools", "write_file,edit_file"];
  await mount(running, "box", { box, args });
  await mount(running, "git", { box, args: [...args, "--edit-format", "diff"] });
  const ada = await member(running, "ada", { scopes: ["call", "approve"] });
  const inbox = inboxOf(running);
  async function changeOf(tool, name, rest) {
    const calling = ada.call(tool, { path: box.at(`private/${name}`), ...rest });
    const approval = await inbox.next();
    const own = await ada.api("GET", `/approvals/${approval.id}`);
    await inbox.deny(approval);
    expect([own.status, own.body.change]).toEqual([200, undefined]);
    expect(JSON.stringify([own.body, await calling])).not.toContain("hidden");
    return approval.change;
  }
  const diff = "@@ -1,2 +1,2 @@\n hidden\n-old\n+new";

  expect(await changeOf("box__write_file", "a", { content: "new\n" })).toEqual({
    kind: "replace",
    diff: "@@ -1,2 +1,1 @@\n-hidden\n-old\n+new",
  });
  expect(await changeOf("box__write_file", "b", { content: "new\n" })).toEqual({
    kind: "create",
    diff: "@@ -0,0 +1,1 @@\n+new",
  });
  expect(await changeOf("box__edit_file", "a", { old_text: "old", new_text: "new" })).toEqual({
    kind: "edit",
    diff,
  });
  expect(await changeOf("git__unified_diff", "a", { diff: "@@ -2 +2 @@\n-old\n+new\n" })).toEqual({
    kind: "edit",
    diff,
  });
  for (const [name, problem] of Object.entries({ big: "too large", binary: "not UTF-8" }))
    expect(await changeOf("box__write_file", name, { content: "" })).toEqual({
      kind: "replace",
      problem: expect.stringContaining(problem),
    });
  expect(readFileSync(box.at("private/a"), "utf8")).toBe(files["private/a"]);
  expect(JSON.stringify((await running.api("GET", "/audit")).body)).not.toContain("hidden");
});

test("removing a node withdraws the approvals of its calls and jobs, and a later decision is too late", async () => {
  const running = await toolyard();
  const node = await mount(running, "box");
  const [inbox, jobs] = [inboxOf(running), jobsAt(running)];
  const calling = running.call("box__shell", node.risky("call"));
  const job = await jobs.submit("box__shell", node.risky("job"));
  await until(async () => (await inbox.list()).length === 2, "both approvals");
  const [first] = await inbox.list();

  await running.api("DELETE", "/nodes/box");

  expect(await inbox.list()).toEqual([]);
  expect(await inbox.approve(first)).toMatchObject({
    status: 409,
    body: { detail: 'It is too late: this was withdrawn by admin. The node "box" was removed.' },
  });
  expect((await calling).detail).toContain('withdrawn: The node "box" was removed.');
  expect((await jobs.ended(job)).status).toBe("failed");
});

test("a standing approval also approves the waiting calls that it covers, and the history comes in pages", async () => {
  const running = await toolyard(MARKED);
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const inbox = inboxOf(running);
  const same = [1, 2, 3].map(() => ada.call("plain__echo", { n: 1 }));
  const others = [ada.call("plain__echo", { n: 2 }), bob.call("plain__echo", { n: 1 })];
  await until(async () => (await inbox.list()).length === 5, "five approvals");
  const { id } = (await inbox.list()).find((one) => one.user === "ada" && one.arguments.n === 1);

  await running.api("POST", `/approvals/${id}/approve`, { standing: { seconds: 60 } });

  await Promise.all(same);
  const left = await inbox.list();
  expect(left.map((one) => `${one.user} ${one.arguments.n}`).sort()).toEqual(["ada 2", "bob 1"]);
  const first = (await running.api("GET", "/approvals?status=ended&limit=2")).body;
  const second = (await running.api("GET", `/approvals?status=ended&limit=2&after=${first.next}`)).body;
  expect([first.more, second.more, second.next]).toEqual([true, false, undefined]);
  expect([...first.approvals, ...second.approvals]).toEqual(await inbox.list("approved"));
  for (const one of left) await inbox.deny(one);
  await Promise.all(others);
});

test("a Slack-style webhook gets a message with the link, and nothing of the arguments", async () => {
  const messages = [];
  const hook = await listen(async (request, response) => {
    messages.push((await json(request)).text);
    response.end("ok");
  });
  const approvals = { webhook: { url: hook.url, format: "slack" } };
  const args = ["--public-url", "https://yard.example"];
  const running = await toolyard({ ...MARKED, args, settings: { ...MARKED.settings, approvals } });
  const calling = (await member(running, "ada")).call("plain__echo", { key: "secret" });
  const approval = await inboxOf(running).next();
  await inboxOf(running).deny(approval, "it holds the secret");
  await calling;

  await expect
    .poll(() => messages.toSorted())
    .toEqual([
      `*Approval needed:* \`ada\` wants to call \`plain/echo\`.\nIt can be decided by an admin, within 10 minutes. <${approval.url}|Review it>`,
      `\`admin\` denied the call of \`plain/echo\` by \`ada\`. <${approval.url}|See it>`,
    ]);
});
