import { expect, test } from "vitest";
import { CLIENT_KINDS, client, fixture, textOf, toolyard } from "./harness.ts";
import { inboxOf } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { member, OPEN } from "./team-harness.ts";

const KEY = "the-teams-key-0123456789";
const text = 'é😀"\n\u2028\\ '.repeat(60_000);
const rows = Array.from({ length: 60_000 }, (_, id) => ({ id }));
const servers = { s: fixture("heavy", { isolation: "shared", env: { KEY } }) };
const echoed = JSON.stringify([text, { text, rows }]);
const isEchoed = (result) => JSON.stringify([textOf(result), result.structuredContent]) === echoed;

test("large arguments and results cross unchanged, for each client, the API, a job and tool_call", async () => {
  const running = await toolyard({ servers });
  const jobs = jobsAt(running);
  const results = [
    await running.call("s__echo", { text, rows }),
    (await jobs.ended(await jobs.submit("s__echo", { text, rows }))).result,
  ];
  for (const kind of CLIENT_KINDS) {
    const connected = await client(kind, `${running.url}/mcp`);
    results.push(await connected.callTool({ name: "s__echo", arguments: { text, rows } }));
    results.push(
      await connected.callTool({
        name: "tool_call",
        arguments: { name: "s__echo", arguments: { text, rows } },
      }),
    );
  }

  expect(results.map(isEchoed)).not.toContain(false);
});

test("a large request may be printed over many lines, and its numbers keep their spelling", async () => {
  const running = await toolyard({ servers });
  const result = {
    head: '{"content":[],"structuredContent":{"n":[',
    item: "1.0,12345678901234567890,",
    count: 20_000,
    tail: "0]}}",
  };

  const reply = await running.api(
    "POST",
    "/tools/s__repeat/call",
    JSON.stringify({ arguments: { ...result, rows } }, null, 2),
  );

  expect(reply.text === result.head + result.item.repeat(result.count) + result.tail).toBe(true);
});

test("a credential is masked in a large result, or the result is dropped", async () => {
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");

  const masked = await ada.call("s__echo", { text: text + KEY });

  expect(textOf(masked) === `${text}********`).toBe(true);
  expect(JSON.stringify(masked)).not.toContain(KEY);
  expect(isEchoed(await ada.call("s__echo", { text, rows }))).toBe(true);
  expect(await ada.call("s__echo", { rows, key: KEY })).toMatchObject({ code: "result_dropped" });
});

test("padding cannot show an approver other arguments than the server gets", async () => {
  const settings = { profiles: { default: { approval: { "*": "prompt" } } } };
  const running = await toolyard({ servers: { s: fixture("verbatim") }, settings });
  const ada = await member(running, "ada");
  const [tool] = await ada.toolNames();
  const calling = ada.api(
    "POST",
    `/tools/${tool}/call`,
    `{"arguments":{"path":"hidden",${" ".repeat(300_000)}"path":"shown"}}`,
  );

  const approval = await inboxOf(running).next();
  await inboxOf(running).approve(approval);

  expect(approval.arguments).toEqual({ path: "shown" });
  expect((await calling).text).toContain("shown");
  expect((await calling).text).not.toContain("hidden");
});
