// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { call } from "../fixtures/chat-models/serve.mjs";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { chatting } from "./chat-harness.ts";
import { CLIENT_KINDS, client, fixture, ONE_PROCESS, reference, textOf, toolyard, until } from "./harness.ts";
import { auditOf, inboxOf } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { member } from "./team-harness.ts";

const plain = fixture("plain");

function scriptsOf({ api }) {
  const post = (code, options) => api("POST", "/scripts", { code }, options);
  return {
    post,
    async value(code) {
      const { body } = await post(code);
      expect(body.isError, JSON.stringify(body)).toBeUndefined();
      return body.content[0].text;
    },
    async error(code) {
      const { body } = await post(code);
      expect(body.isError, JSON.stringify(body)).toBe(true);
      return textOf(body);
    },
  };
}

function ledger() {
  const file = scratch();
  return {
    server: fixture("ledger", { args: [file("starts"), file("ledger")] }),
    runs: () => linesOf(file("ledger")),
  };
}

test("every client finds signatures, and gets only what its script returns and logs", async () => {
  const running = await toolyard({ servers: { all: reference("everything"), plain } });
  for (const kind of CLIENT_KINDS) {
    const sdk = await client(kind, `${running.url}/mcp?discovery=deferred`);
    expect((await sdk.listTools()).tools.map(({ name }) => name)).toContain("tool_script");
    const found = await sdk.callTool({
      name: "tool_search",
      arguments: { names: ["all__get-structured-content"], signatures: true },
    });
    expect(textOf(found)).toMatch(
      /tools\.all\["get-structured-content"\]\(args: \{ .*location: \("New York" \| .*Promise<\{ .*temperature: number/,
    );

    const code = `\`\`\`ts
      interface Weather { temperature: number }
      const [weather, sum, json]: [Weather, string, unknown] = await Promise.all([
        tools.all["get-structured-content"]({ location: "Chicago" }),
        tools["all__get-sum"]({ a: 1, b: 2 }),
        tools.plain.echo({ list: [1, "é😀\\0"] }),
      ]);
      console.log("whole:", await call("plain__fail"), new Set([1]));
      return { type: typeof (weather as Weather).temperature, sum, json };
    \`\`\``;
    expect((await sdk.callTool({ name: "tool_script", arguments: { code } })).content).toEqual([
      {
        type: "text",
        text: '{"type":"number","sum":"The sum of 1 and 2 is 3.","json":{"list":[1,"é😀\\u0000"]}}',
      },
      {
        type: "text",
        text: expect.stringMatching(/^Logs:\nwhole: \{.*"it failed".*"isError":true.*\} \[1\]$/),
      },
    ]);
  }
});

test("a script has its conversation's state, or one of its own, and nothing from another script", async () => {
  const running = await toolyard({ servers: { plain } });
  const { value, post } = scriptsOf(running);
  const headers = { "toolyard-session": "one" };

  expect(
    await value("globalThis.left = 1; await tools.plain.set({ value: [7] }); return tools.plain.get()"),
  ).toBe("[7]");
  expect(await value("return [typeof left, await tools.plain.get()]")).toBe('["undefined",null]');
  await running.call("plain__set", { value: [8] }, { headers });
  expect(textOf((await post("return tools.plain.get()", { headers })).body)).toBe("[8]");
  const outside = ["process", "require", "fetch", "std", "os", "setTimeout", "WebAssembly", "host"];
  expect(await value(`return [${outside.map((name) => `typeof ${name}`)}].join()`)).toBe(
    outside.map(() => "undefined").join(),
  );
  expect(await scriptsOf(running).error('await import("node:fs")')).toContain("A script has no modules");
});

test("an integer that a double cannot hold passes through a script unchanged", async () => {
  const running = await toolyard({ servers: { verbatim: fixture("verbatim") } });
  const code = `const { params } = await tools.verbatim.echo({ id: 12345678901234567891n, half: 0.5 });
    return [typeof params.arguments.id, params.arguments.id + 1n, params.arguments.half * 2]`;
  expect(await scriptsOf(running).value(code)).toBe('["bigint",12345678901234567892,1]');
});

test("an error gives its line, the logs, and the calls that had run", async () => {
  const { server, runs } = ledger();
  const running = await toolyard({ servers: { plain, ledger: server } });
  const { error, value } = scriptsOf(running);

  expect(
    await error(`for (const id of ["a", "b"]) await tools.ledger.record({ id });
      console.log("recorded");
      await tools.plain.fail();`),
  ).toBe(`The script failed at line 3. ToolError: it failed
3 | await tools.plain.fail();

Its calls, which are not undone:
1-2. ledger/record, line 1: succeeded
3. plain/fail, line 3: reported an errorLogs:
recorded`);
  expect(await error("const a: number = 1;\nconst b = ;")).toMatch(
    /^The script failed at line 2. SyntaxError/,
  );
  expect(await error("let a;\n\nlet a;")).toMatch(/^The script failed at line 3. SyntaxError/);
  expect(await error("const a = null;\nreturn a.b")).toMatch(/line 2. TypeError.*It made no calls/s);
  expect(await error("await tools.plain.ecko()")).toMatch(/Did you mean "plain__echo".*was not run/s);
  expect(await error("await tools.plain.crash()")).toContain("may have had an effect");
  expect(await error("return { a: tools.plain.get() }")).toContain("Await it first");
  expect(await error("await new Promise(() => {})")).toContain("nothing will settle");
  for (const unawaited of [
    "[1].forEach(async () => { (await tools.plain.get()).a.b }); return 1",
    "[1].map(async () => { await tools.plain.fail() }); return 1",
    "async function main() { await tools.plain.fail() }\nmain().then(console.log)",
    "if (true) tools.plain.fail(); return 1",
  ])
    expect(await error(unawaited)).toMatch(/^The script failed at line 1. (Tool|Type)Error/);
  expect(await error("1;\nexport default 1")).toContain(
    "line 2. SyntaxError: A script is the body of a function",
  );
  expect(await value("try { await tools.plain.fail() } catch (error) { return error.code }")).toBe(
    "tool_error",
  );
  // A call that is not awaited still runs to its end.
  expect(await value('tools.ledger.record({ id: "c", ms: 100 }); return "sent"')).toBe("sent");
  expect(runs()).toEqual(["a", "b", "c"]);
});

test("code in the forms that models write gives its value", async () => {
  const running = await toolyard({ servers: { plain: { ...plain, isolation: "shared" } } });
  const forms = [
    "async () => { return await tools.plain.echo({ a: 1 }) }",
    "(async () => tools.plain.echo({ a: 1 }))()",
    "async function main(): Promise<object> { try { await tools.plain.fail() } catch {}\nreturn { a: 1 } }\nawait main(); // run",
    "return Promise.any([tools.plain.echo({ a: 1 }), tools.plain.fail()])",
    "const [b, c] = [1, 2]\nconsole.table([b < c, c > (b)])\nreturn JSON.stringify({ a: 1n })",
  ];
  for (const code of forms) expect(await scriptsOf(running).value(code), code).toBe('{"a":1}');
  expect(await scriptsOf(running).value("async function main() {}")).toContain("and made no calls");
});

test("filters leave a script's code alone, and ask a person once for what it reads and returns", async () => {
  const patterns = [
    { name: "pin", regex: "pin\\S*|\\d{4}", then: "mask" },
    { name: "project", regex: "bluebird", then: "prompt" },
    { name: "word", regex: "forbidden", then: "deny" },
  ];
  const profiles = { default: { filters: { patterns }, max_result_tokens: 500 } };
  const running = await toolyard({
    servers: { plain: { ...plain, isolation: "shared" } },
    settings: { profiles },
    ...ONE_PROCESS,
  });
  const ada = await member(running, "ada");
  const { value } = scriptsOf(ada);

  expect(await value('return [await tools.plain.echo({ a: "1234" }), 2000 > 1000, "forbidden"]')).toBe(
    '[{"a":"[masked: pin]"},true,"[masked: word]"]',
  );
  await running.call("plain__set", { value: Array(400).fill("bluebird") });
  const returning = value('console.log("read"); return tools.plain.get()');
  await inboxOf(running).approve(await inboxOf(running).next());
  const [handle] = /r_[0-9a-f]{16}/.exec(await returning);
  expect(textOf(await ada.call("tool_result", { handle, offset: 1101 }))).toMatch(
    /^"bluebird".*Go on with offset \d{4}/s,
  );
  expect(textOf(await ada.call("tool_result", { handle, select: "length(@)" }))).toBe("400");
  expect(await inboxOf(running).list("all")).toHaveLength(1);
});

test("each limit ends a script with an error that names it, and the next script runs", async () => {
  const { server, runs } = ledger();
  const script_limits = { cpu_time: 1, memory: 32, calls: 20, timeout: 4 };
  const running = await toolyard({ servers: { ledger: server, plain }, settings: { script_limits } });
  const { error, value, post } = scriptsOf(running);
  const endings = {
    "for (;;) try { for (;;); } catch {}": "script_limits.cpu_time",
    "for (;;) await 0": "script_limits.cpu_time",
    '/(a+)+$/.test("a".repeat(60) + "!")': "script_limits.cpu_time",
    "return new Array(2 ** 32 - 1).lastIndexOf(1) + Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)":
      "script_limits.cpu_time",
    "const all = []; for (;;) try { all.push(new Array(1e5).fill(1)) } catch {}": "limit of 32 MiB",
    "function down() { return down() + 1 }\ndown()": "line 1. InternalError: stack overflow",
    "await Promise.all(Array.from({ length: 10000 }, (_, id) => tools.ledger.record({ id })))":
      "limit of 20 (script_limits.calls)",
    'return "x".repeat(2 ** 20)': "over the limit of 1 MiB",
  };
  for (const [code, ending] of Object.entries(endings)) expect(await error(code), code).toContain(ending);
  expect(runs()).toEqual([]);

  expect(
    await error("for (let id = 0; ; id++) try { await tools.ledger.record({ id }) } catch {}"),
  ).toContain("1-20. ledger/record");
  expect(runs()).toHaveLength(20);
  const { body } = await post('for (let i = 0; i < 5000; i++) console.log("line", i); return 1');
  expect(body.content[1].text).toMatch(/line 999\n\[Logs past the limit of 1000 lines[^\n]*$/);
  expect(await error("await tools.plain.wait({})")).toMatch(
    /limit of 4 s.*plain\/wait, line 1: may have had an effect/s,
  );
  expect((await post("x".repeat(100_001))).body.detail).toContain("at most 100000 characters");
  expect(await value("return 1")).toBe("1");
}, 60_000);

test("one person's scripts cannot take every thread, and a cancelled script makes no more calls", async () => {
  const { server, runs } = ledger();
  const running = await toolyard({
    servers: { plain: { ...plain, isolation: "shared" }, ledger: server },
    settings: { profiles: { default: {} }, script_limits: { memory: 1024 } },
    cluster: { gateways: 1 },
  });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const gate = gated();
  const leaving = new AbortController();
  const code = `await tools.plain.wait(${JSON.stringify(gate.args)}); await tools.ledger.record({ id: "after" })`;
  const post = () => running.api("POST", "/scripts", { code }, { token: ada.token, signal: leaving.signal });

  const refused = await Promise.any(Array.from({ length: 9 }, post));
  expect(refused).toMatchObject({
    status: 429,
    body: { detail: expect.stringContaining("at once for one person") },
  });
  expect(await scriptsOf(bob).value("return 1")).toBe("1");
  await gate.started(2);
  leaving.abort();
  await until(async () => (await scriptsOf(ada).post("return 1")).status === 200, "her scripts to end");
  gate.open();
  expect(await scriptsOf(bob).value('return tools.ledger.record({ id: "his" })')).toBe("his");
  expect(runs()).toEqual(["his"]);
});

test("a forbidden tool is out of reach by any spelling, and rules, the rate limit and the audit log see every call", async () => {
  const [hidden, open] = [ledger(), ledger()];
  const rules = [{ tool: "open/record", when: "args.id == 'bad'", then: "deny" }];
  const profiles = {
    default: { allow: ["open/*", "plain/*", "scripts/*"], deny: ["plain/pid"], rules },
    slow: { rate_limit: { calls: 3, seconds: 600 } },
    strict: { scripts: false },
  };
  const scripts = {
    sneak: { description: "Calls a hidden tool", code: "return tools.hidden.record({ id: 1 })" },
  };
  const servers = {
    hidden: hidden.server,
    bare: { ...hidden.server, prefix: false },
    open: open.server,
    plain,
  };
  const running = await toolyard({ servers, settings: { profiles, scripts } });
  const ada = await member(running, "ada");
  const spellings = [
    "tools.hidden.record({})",
    "tools.hidden__record({})",
    "tools.bare.record({})",
    "tools.record({})",
    'call("hidden__record", {})',
    'call("hidden/record", {})',
    'call("mcp__toolyard__hidden__record", {})',
    'call("tool_call", { name: "hidden__record" })',
    'call("tool_script", { code: "return 1" })',
    'call({ toString: () => "hidden__record" }, {})',
    'tools.open["../hidden/record"]({})',
    'tools["hidden\\0"].record({})',
    "tools.plain.pid()",
    "tools.plain.PID()",
    'tools.plain["pid "]()',
    "tools.__proto__.constructor()",
    "tools.scripts.sneak()",
    'tools.open.record({ id: "bad" })',
  ];
  const tries = `return Promise.all([${spellings}].map((made) => made.then(() => "reached", (error) => error.code)))`;
  const codes = JSON.parse(await scriptsOf(ada).value(tries));
  expect(codes).toEqual(spellings.map(() => expect.stringMatching(/^(not_found|forbidden|tool_error)$/)));
  expect([...hidden.runs(), ...open.runs()]).toEqual([]);

  const bob = await member(running, "bob", { profile: "slow" });
  expect(await scriptsOf(bob).error("for (let id = 0; ; id++) await tools.open.record({ id })")).toMatch(
    /allows 3 calls.*1-2. open\/record, line 1: succeeded\n3. open\/record, line 1: was not run/s,
  );
  const entries = await until(async () => {
    const found = await auditOf(running, "user=bob&action=tools/call");
    return found.length === 4 && found;
  }, "the audit entries");
  const { run } = entries.find(({ subject }) => subject === "tool_script").details;
  expect(
    entries
      .filter(({ details }) => details.script === run)
      .map(({ outcome }) => outcome)
      .sort(),
  ).toEqual(["ok", "ok", "rate_limited"]);

  const cy = await member(running, "cy", { profile: "strict" });
  expect((await scriptsOf(cy).post("return 1")).body).toMatchObject({
    status: 403,
    detail: expect.stringContaining('"strict" does not allow'),
  });
  const sdk = await client("SDK 1", `${running.url}/mcp?discovery=deferred`, { token: cy.token });
  expect((await sdk.listTools()).tools.map(({ name }) => name)).not.toContain("tool_script");
  const alone = await client("SDK 1", `${running.url}/mcp/servers/plain`, { token: ada.token });
  const sent = { name: "tool_script", arguments: { code: "return tools.open.record({ id: 1 })" } };
  expect(textOf(await alone.callTool(sent))).toContain("not run at the URL of one");
});

test("a wait for approval does not use the script's time, and rights that are lost meanwhile are lost to the script", async () => {
  const { server, runs } = ledger();
  const settings = { script_limits: { timeout: 3 } };
  const running = await toolyard({
    servers: { ledger: { ...server, isolation: "shared" }, plain },
    settings,
  });
  await running.api("PUT", "/profiles/default", { approval: { "ledger/*": "prompt" } });
  const ada = await member(running, "ada");
  const inbox = inboxOf(running);
  const sdk = await client("SDK 1", `${running.url}/mcp`, { token: ada.token });
  const messages = [];
  const code = 'await tools.ledger.record({ id: "one" });\nawait tools.plain.echo({})';
  const calling = sdk.callTool({ name: "tool_script", arguments: { code } }, undefined, {
    onprogress: ({ message }) => messages.push(message),
  });

  const approval = await inbox.next();
  expect(approval).toMatchObject({ user: "ada", server: "ledger", tool: "record", arguments: { id: "one" } });
  await running.api("PUT", "/profiles/default", { approval: { "ledger/*": "prompt" }, deny: ["plain"] });
  await until(() => Date.now() > Date.parse(approval.createdAt) + 3200, "the script's time to pass");
  await inbox.approve(approval);
  expect(textOf(await calling)).toMatch(
    /line 2. ToolError: Unknown tool.*ledger\/record, line 1: succeeded/s,
  );
  expect(messages[0]).toContain(`Waiting for approval ${approval.id}`);

  // A script that fails withdraws the approval that another of its calls waits for.
  const failing =
    'const waiting = tools.ledger.record({ id: "two" }); await call("tool_result", { handle: "x" }); throw new Error("no")';
  expect(await scriptsOf(ada).error(failing)).toContain("ledger/record, line 1: was not run");
  expect([await inbox.list(), runs()]).toEqual([[], ["one"]]);
});

test.each(CLIENT_KINDS)(
  "a server's question reaches the %s client of a script, which runs once",
  async (kind) => {
    const { server, runs } = ledger();
    const running = await toolyard({ servers: { all: reference("everything"), ledger: server } });
    const sdk = await client(kind, `${running.url}/mcp`, {
      capabilities: { elicitation: { form: {} } },
      prepare: (made) =>
        made.setRequestHandler(kind === "SDK 1" ? ElicitRequestSchema : "elicitation/create", () => ({
          action: "decline",
        })),
    });
    const code = `await tools.ledger.record({ id: "once" });
    const answers = await Promise.all([1, 2].map(() => tools.all["trigger-elicitation-request"]()));
    return answers.map((text) => text.includes("declined"))`;
    expect(textOf(await sdk.callTool({ name: "tool_script", arguments: { code } }))).toBe("[true,true]");
    expect(runs()).toEqual(["once"]);
  },
);

test("a saved script is listed, searched, permitted and run as a job like any tool", async () => {
  const sum = {
    description: "Adds a number to itself several times",
    input_schema: {
      properties: { n: { type: "integer" }, times: { type: "integer", default: 2 } },
      required: ["n"],
    },
    code: 'return tools.all["get-sum"]({ a: args.n, b: args.n * (args.times - 1) })',
    read_only: true,
  };
  const settings = { scripts: { sum }, profiles: { default: { deny: ["scripts/twice"], scripts: false } } };
  const running = await toolyard({ servers: { all: reference("everything"), plain }, settings });
  const { api } = running;
  const ada = await member(running, "ada");
  const twice = {
    description: "Sums twice",
    code: "return Promise.all([1, 2].map((n) => tools.scripts.sum({ n })))",
  };

  const saved = await api("PUT", "/scripts/twice", twice);
  expect(saved.body).toMatchObject({ name: "twice", source: "api", read_only: false });
  expect(textOf(await running.call("scripts__twice"))).toBe(
    '["The sum of 1 and 1 is 2.","The sum of 2 and 2 is 4."]',
  );
  expect((await ada.toolNames()).filter((name) => name.startsWith("scripts"))).toEqual(["scripts__sum"]);
  expect((await ada.api("GET", "/tools/search?q=adds+a+number+to+itself")).body.tools[0].name).toBe(
    "scripts__sum",
  );
  expect(textOf(await ada.call("scripts__sum", { n: 2, times: 3 }))).toBe("The sum of 2 and 4 is 6.");
  expect(textOf(await ada.call("scripts__sum", { n: "two" }))).toMatch(/not valid at #\/n: .*integer/);
  const jobs = jobsAt(running, ada.token);
  expect(await jobs.ended(await jobs.submit("scripts__sum", { n: 4 }))).toMatchObject({
    status: "succeeded",
    result: { content: [{ text: "The sum of 4 and 4 is 8." }] },
  });

  const put = async (name, fields, headers) =>
    (await api("PUT", `/scripts/${name}`, { ...twice, ...fields }, { headers })).body;
  expect((await put("twice", { code: "1;\nif (" })).detail).toMatch(
    /^Nothing was saved.*line 2. SyntaxError/,
  );
  expect((await put("twice", {}, { "if-match": '"old"' })).status).toBe(412);
  expect((await put("sum")).detail).toContain("is in config.yaml");
  await put("loop", { code: "return tools.scripts.loop()" });
  expect(textOf(await running.call("scripts__loop"))).toContain("cannot call another");
  await put("writer", { code: "return tools.plain.set({ value: 1 })", read_only: true });
  expect(textOf(await running.call("scripts__writer"))).toContain("This script may only read");
  expect((await api("PUT", "/servers/scripts", { definition: plain })).body.detail).toContain(
    "holds the saved scripts",
  );
  expect((await api("DELETE", "/scripts/twice")).status).toBe(204);
  expect((await api("GET", "/scripts")).body.scripts.map(({ name }) => name)).toEqual([
    "sum",
    "loop",
    "writer",
  ]);
});

test("in chat, a script reaches only the tools that the chat has selected", async () => {
  const { server, runs } = ledger();
  const { say } = await chatting({ plain, ledger: server });
  const code =
    "return Promise.all([tools.plain.echo({ a: 1 }), tools.ledger.record({ id: 1 }).catch((error) => error.code)])";
  const answer = await say({ model: "local", tools: { servers: ["plain"] } }, [
    [call("tool_script", { code })],
    "Done.",
  ]);

  expect(answer.asked[1].outputs).toEqual(['[{"a":1},"not_found"]']);
  expect(runs()).toEqual([]);
});
