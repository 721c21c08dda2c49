import { describe, expect, onTestFinished, test } from "vitest";
import { numbered } from "../e2e/discovery-harness.ts";
import { CLIENT_TOKEN, reference, toolyard } from "../e2e/harness.ts";
import { serveManyServers } from "../fixtures/many-servers.mjs";
import { ODD_TOOLS } from "../fixtures/odd-tools.mjs";
import { refusalOf } from "../support/model-rules.mjs";
import { CLIENTS } from "./clients.mjs";
import { installed } from "./harness.ts";

const LONG_NAMES = ["a", "b"].map((middle) => ({ name: `${"x".repeat(28)}${middle}${"y".repeat(28)}` }));

async function chatWith(id, tools, instructions) {
  const remote = await serveManyServers(tools, instructions);
  onTestFinished(remote.close);
  const { url } = await toolyard({ mode: "embedded", servers: remote.servers });
  const client = await installed(id);
  await client.connect("--url", url, "--token", CLIENT_TOKEN);
  return client.chat();
}

describe.each(Object.keys(CLIENTS))("%s", (id) => {
  test("odd schemas and long names cost it no tool, and reach its model in a form that the APIs accept", async () => {
    const chat = await chatWith(id, { odd: [...ODD_TOOLS, ...LONG_NAMES] });

    const tools = await chat.tools();

    expect(tools.size).toBe(ODD_TOOLS.length + LONG_NAMES.length);
    // Codex puts no schema in its request, and its API takes longer names, as Claude Code's does.
    for (const { name, input_schema, parameters = input_schema, parametersJsonSchema = parameters } of id ===
    "codex"
      ? []
      : tools.values()) {
      expect(refusalOf(parametersJsonSchema), name).toBeUndefined();
      expect(name).toMatch(id === "claude-code" ? /^[\w-]{1,128}$/ : /^[\w-]{1,63}$/);
    }
    const long = [...tools.keys()].filter((name) => name.startsWith("odd__x")).sort();
    for (const [at, name] of long.entries()) expect(await chat.call(name)).toContain(LONG_NAMES[at].name);
    await chat.end();
  });

  test("it serves the local mcp.json through toolyard stdio, with no gateway running", async () => {
    const client = await installed(id);
    client.machine.writeServers({ everything: reference("everything") });
    await client.connect();

    const chat = await client.chat();

    expect(await chat.call("everything__get-sum", { a: 2, b: 3 })).toContain("is 5");
    await chat.end();
  });
});

describe.each(["claude-code", "codex"])("%s, which searches by itself", (id) => {
  test("is given 1,000 tools whole, and each server's long instructions with its first result alone", async () => {
    const servers = ["a", "b", "c", "d"];
    const advice = (name) => `Advice of ${name}. `.repeat(200);
    const chat = await chatWith(id, Object.fromEntries(servers.map((name) => [name, numbered(250)])), advice);

    expect((await chat.tools()).size).toBe(1000);
    expect(JSON.stringify(chat.request())).not.toContain("Advice of");
    expect(await chat.call("a__t0")).toContain("Advice of a.");
    expect(await chat.call("a__t1")).not.toContain("Advice of");
    expect(await chat.call("b__t0", { structured: true })).toContain("Advice of b.");
    await chat.end();
  });

  test("is given the gateway's search for more", async () => {
    const chat = await chatWith(id, { bulk: numbered(1001) });

    expect(await chat.call("tool_search", { query: "t1000" })).toContain(
      "pass its name and arguments to tool_call",
    );
    expect(await chat.call("tool_call", { name: "mcp__toolyard__bulk__t1000" })).toContain("t1000");
    await chat.end();
  });
});
