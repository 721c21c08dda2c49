import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, openWire, textOf, toolyard } from "../e2e/harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { startUpstreams } from "../fixtures/upstreams.mjs";

test("a server's timeout beats MCP_TIMEOUT, whether it is shorter or longer", async () => {
  const gate = scratch()("gate");
  const { call } = await toolyard({
    env: { MCP_TIMEOUT: "1" },
    servers: {
      unset: fixture("plain"),
      short: fixture("plain", { timeout: 0.5 }),
      long: fixture("plain", { timeout: 600 }),
    },
  });

  const long = call("long__wait", { gate });
  expect(await call("short__wait")).toMatchObject({
    status: 504,
    detail: expect.stringContaining("after 0.5 s"),
  });
  expect(await call("unset__wait")).toMatchObject({
    status: 504,
    detail: expect.stringContaining("after 1 s"),
  });
  writeFileSync(gate, "");

  expect(textOf(await long)).toBe("done");
});

test("A3: progress does not put off the deadline, which stops the call on any transport", async () => {
  const file = scratch();
  const { servers, names } = await startUpstreams({ isolation: "shared", timeout: 3 });
  const { url } = await toolyard({ servers });
  const wire = await openWire("legacy", `${url}/mcp`);

  async function expectTimeout(name) {
    const params = {
      name: `${name}__wait`,
      arguments: { logFile: file(name) },
      _meta: { progressToken: name },
    };
    expect(await wire.result("tools/call", params)).toMatchObject({
      isError: true,
      _meta: { "toolyard/failure": "timeout" },
    });
    await expect.poll(() => linesOf(file(name)), { message: name }).toEqual(["started", "cancelled"]);
    expect(textOf(await wire.call(`${name}__echo`))).toBe("{}");
  }

  await Promise.all(names.map(expectTimeout));
});

test("a timeout that looks like milliseconds gets a warning that says what to write", async () => {
  const { log } = await toolyard({
    env: { MCP_TIMEOUT: "30000" },
    servers: { s: fixture("plain", { timeout: 60_000 }) },
  });

  expect(log()).toMatch(/MCP_TIMEOUT is 30000, which looks like milliseconds.*write \W+30s/);
  expect(log()).toMatch(/timeout\W+ is 60000 with no unit, and is read as 60 s.*write \W+60s/);
});
