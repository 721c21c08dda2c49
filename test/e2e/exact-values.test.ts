import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, home, openWire, toolyard } from "./harness.ts";

const OLD_MARK = "\uf8fftoolyard-integer:12345678901234567890";
const NUMBERS = "12345678901234567890,0.1234567890123456789012,1e999,-1E-999,-0,1.0,2.50,1e3";
const STRINGS = JSON.stringify([OLD_MARK, "\udead\uf8ffnumber:1", "\udead\uf8ffstring:", "\udead"]);
const ARGUMENTS = `{"numbers":[${NUMBERS}],"strings":${STRINGS}}`;
const servers = { s: fixture("verbatim") };

test("every number and string crosses MCP, the API and a job as it was spelt", async () => {
  const { api, url } = await toolyard({ servers });

  const { headers } = await openWire("legacy", `${url}/mcp`);
  const meta =
    '"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}';
  const { "mcp-session-id": _session, ...stateless } = headers;
  const mirrored = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "s__echo",
  };
  for (const [sent, _meta] of [
    [headers, ""],
    [{ ...stateless, ...mirrored }, meta],
  ]) {
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s__echo","arguments":${ARGUMENTS},"_meta":{${_meta}}}}`;
    expect(await (await fetch(`${url}/mcp`, { method: "POST", headers: sent, body })).text()).toContain(
      ARGUMENTS,
    );
  }

  expect((await api("GET", "/tools")).text).toContain('"maximum":0.10000000000000001');
  expect((await api("POST", "/tools/s__echo/call", `{"arguments":${ARGUMENTS}}`)).text).toContain(ARGUMENTS);

  const job = await api("POST", "/jobs", `{"tool":"s__echo","arguments":${ARGUMENTS}}`);
  expect(job.status, job.text).toBe(202);
  await expect.poll(async () => (await api("GET", `/jobs/${job.body.id}`)).body.result).toBeDefined();
  const { text } = await api("GET", `/jobs/${job.body.id}`);
  expect(text.slice(text.indexOf('"structuredContent"'))).toContain(ARGUMENTS);
});

test("the command sends and prints them as they were spelt", async () => {
  const { url } = await toolyard({ servers });
  const user = home({ env: { TOOLYARD_URL: url, TOOLYARD_TOKEN: ADMIN_TOKEN } });

  const { stdout, stderr } = await user.run([
    "mcp",
    "run",
    "s",
    "echo",
    ARGUMENTS,
    "n=1.0",
    `text=${OLD_MARK}`,
  ]);

  expect(stdout.replace(/\s/g, ""), stderr).toContain(
    `${ARGUMENTS.slice(0, -1)},"n":1.0,"text":"${OLD_MARK}"}`,
  );
});
