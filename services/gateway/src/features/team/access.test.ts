// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { expect, onTestFinished, test, vi } from "vitest";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";
import { openWire } from "../../../../../test/support/wire.mjs";
import { Audit } from "../../core/identity/audit.ts";

/** The servers a and b have the tools t0, t1 and t2. Ada has the given profiles. */
async function team(profiles, profile = Object.keys(profiles), settings = {}) {
  const gateway = await gatewayWith({ servers: ["a", "b"], tools: 3, settings });
  const { api } = gateway;
  for (const [name, rules] of Object.entries(profiles))
    expect((await api("PUT", `/profiles/${name}`, rules)).status).toBe(200);
  expect((await api("POST", "/users", { name: "ada", profile })).status).toBe(201);
  for (const server of ["a", "b"]) await api("POST", `/servers/${server}/refresh`);
  async function tokenWith(fields = {}) {
    const { token } = (await api("POST", "/tokens", { user: "ada", ...fields })).body;
    return {
      token,
      tools: async () => (await api("GET", "/tools", undefined, token)).body.tools.map(({ name }) => name),
      call: (args = {}, tool = "a__t0") => api("POST", `/tools/${tool}/call`, { arguments: args }, token),
    };
  }
  const explain = async (tool, args) =>
    (await api("POST", "/access/explain", { user: "ada", tool, arguments: args })).body;
  return { ...gateway, ada: await tokenWith(), tokenWith, explain };
}

const TWO = { one: { allow: ["a/*"], deny: ["b/t2"] }, two: { allow: ["b/*"], deny: ["a/t1"] } };

test("what several profiles allow adds up, any denial wins, and a token or a route narrows", async () => {
  const { ada, tokenWith, listen, api } = await team(TWO);

  expect(await ada.tools()).toEqual(["a__t0", "a__t2", "b__t0", "b__t1"]);
  expect((await ada.call({}, "a__t1")).status).toBe(404);
  expect(await (await tokenWith({ profile: "one" })).tools()).toEqual(["a__t0", "a__t2"]);
  const wire = await openWire("legacy", `${await listen()}/mcp/profiles/two`, { token: ada.token });
  expect((await wire.request("tools/list")).result.tools.map(({ name }) => name)).toEqual(["b__t0", "b__t1"]);
  expect((await api("GET", "/users")).body.users).toMatchObject([{ profile: ["one", "two"] }]);

  await api("PUT", "/profiles/two", { allow: ["b/t0"] });
  expect(await ada.tools()).toEqual(["a__t0", "a__t1", "a__t2", "b__t0"]);
});

test("removing one of a person's profiles does not lift its denials", async () => {
  const { ada, api, explain } = await team(TWO);

  await api("DELETE", "/profiles/two");

  expect(await ada.tools()).toEqual([]);
  expect(await explain("a/t1")).toMatchObject({ verdict: "deny", reasons: [{ text: /has been removed/ }] });
});

test("a token that is narrowed to one of its person's profiles counts once, and cannot make a wider one", async () => {
  const { tokenWith, api } = await team({ one: { rate_limit: { calls: 2 } }, two: {} });
  const narrow = await tokenWith({ profile: "one", scopes: ["call", "approve"] });
  const whole = await tokenWith({ scopes: ["call", "approve"] });

  expect([await narrow.call(), await narrow.call(), await whole.call()].map(({ status }) => status)).toEqual([
    200, 200, 429,
  ]);
  expect((await api("POST", "/tokens", {}, narrow.token)).status).toBe(403);
  expect((await api("POST", "/tokens", {}, whole.token)).status).toBe(201);
});

test("a person has at most 20 profiles", async () => {
  const names = Array.from({ length: 21 }, (_, index) => `p${index}`);
  const { api } = await team({}, [], { profiles: Object.fromEntries(names.map((name) => [name, {}])) });

  expect((await api("PATCH", "/users/ada", { profile: names.slice(1) })).status).toBe(200);
  expect(await api("PATCH", "/users/ada", { profile: names })).toEqual(refusal(400, "20"));
});

const denying = (when) => ({ p: { rules: [{ tool: "a/*", when, then: "deny" }] } });

test.each([
  [
    "has(args.owner) && args.owner != 'acme'",
    [{}, { owner: "acme" }],
    [{ owner: "evil" }, { owner: ["acme"] }],
  ],
  ["args.branch == 'main'", [{ branch: "fix" }], [{ branch: "main" }, {}]],
  ["args.amount > 100", [{ amount: 100 }, { amount: 99.5 }], [{ amount: 100.5 }, { amount: "5" }]],
  [
    "args.files.exists(f, f.path.lowerAscii().startsWith('.github/'))",
    [{ files: [{ path: "a" }] }],
    [{ files: [{ path: ".GitHub/x" }] }],
  ],
  [
    "args.assignee != user.name",
    [{ assignee: "ada", constructor: 1, $typeName: "x" }],
    [{ assignee: "bob" }],
  ],
  ["tool.server + tool.name != args.is || !('p' in user.profiles)", [{ is: "at0" }], [{ is: "" }]],
  ["args.text.matches('^(a+)+$')", [{ text: `${"a".repeat(200)}b` }], [{ text: "aa" }]],
  ["args.flag", [{ flag: false }], [{ flag: true }, { flag: 0 }]],
])("a rule denies when %s, or when it cannot be evaluated", async (when, allowed, denied) => {
  const { ada, explain } = await team(denying(when));

  for (const args of allowed)
    expect([(await ada.call(args)).status, (await explain("a/t0", args)).verdict]).toEqual([200, "allow"]);
  for (const args of denied) {
    expect(await ada.call(args)).toEqual(refusal(403, when));
    expect((await explain("a__t0", args)).verdict).toBe("deny");
    expect((await ada.call(args, "b__t0")).status).toBe(200);
  }
});

test("a rule sees a number however it is spelt, and the value of a repeated key that the server gets", async () => {
  const { ada, listen } = await team(denying("args.n == 1 || args.n == 9007199254740993"));
  const url = `${await listen()}/api/v1/tools/a__t0/call`;
  const headers = { authorization: `Bearer ${ada.token}`, "content-type": "application/json" };
  const send = (members) => fetch(url, { method: "POST", headers, body: `{"arguments":{${members}}}` });
  const padding = `"pad":"${"x".repeat(2 ** 20)}"`;

  for (const members of [
    '"n":1.0',
    '"n":10e-1',
    '"n":9007199254740993',
    '"n":2,"n":1',
    `"\\u006e":1,${padding}`,
  ])
    expect((await send(members)).status, members.slice(0, 30)).toBe(403);
  expect((await send('"n":9007199254740992')).status).toBe(200);
  expect(await (await send(`"n":1,"n":2,${padding}`)).json()).toMatchObject({ n: 2 });
});

test("a rule is not passed by a key in another case", async () => {
  const { ada } = await team(denying("args.owner != 'acme'"));

  expect(await ada.call({ owner: "acme", OWNER: "other" })).toEqual(refusal(403, "only in case"));
});

test("a job that a rule denies is refused as it is submitted", async () => {
  const { ada, api } = await team(denying("args.n > 1"));
  const submit = (n) => api("POST", "/jobs", { tool: "a__t0", arguments: { n } }, ada.token);

  expect(await submit(2)).toEqual(refusal(403, "args.n > 1"));
  expect((await submit(1)).status).toBe(202);
});

test("a rule that is not CEL is refused, and one that matches no tool is pointed out", async () => {
  const { api } = await team({}, []);
  const put = (rule) =>
    api("PUT", "/profiles/p", { rules: [{ tool: "a/*", when: "true", then: "deny", ...rule }] });

  expect(await put({ when: "args.branch = 'main'" })).toEqual(refusal(400, "not valid CEL"));
  expect(await put({ then: "allow" })).toEqual(refusal(400, "deny, prompt or auto"));
  expect(await put({ then: "auto" })).toEqual(refusal(400, "needs a guardian"));
  expect((await put({ tool: "a/t9" })).body.unmatched).toEqual([{ list: "rules", pattern: "a/t9" }]);
});

test("explain names the rules behind each verdict", async () => {
  const { explain, api } = await team({
    one: { allow: ["a/*"], approval: { "a/t2": "prompt" } },
    two: {
      allow: ["b/t0"],
      deny: ["a__t1"],
      rules: [{ tool: "b/*", when: "args.branch == 'main'", then: "prompt" }],
    },
  });
  async function said(tool, args) {
    const { verdict, reasons } = await explain(tool, args);
    return [verdict, ...reasons.map(({ text }) => text)];
  }
  const [allowsA, allowsB] = ['Profile "one" allows a/*', 'Profile "two" allows b/t0'];
  const asks = `Profile "two" asks a person to approve b/* when args.branch == 'main'`;

  expect(await said("a/t0")).toEqual(["allow", allowsA]);
  expect(await said("a/t1")).toEqual(["deny", allowsA, 'Profile "two" denies a__t1']);
  expect(await said("a/t2")).toEqual(["prompt", allowsA, 'Profile "one" asks a person to approve a/t2']);
  expect(await said("b/t1")).toEqual(["deny", 'Nothing in "one" or "two" allows it.']);
  expect(await said("b/t0")).toEqual(["depends", allowsB, asks]);
  expect(await said("b/t0", { branch: "main" })).toEqual(["prompt", allowsB, asks]);
  expect(await said("b/t0", {})).toEqual([
    "deny",
    allowsB,
    expect.stringContaining("field not found: branch"),
  ]);
  expect((await explain("a/t9")).note).toBe('"a" offers no tool "t9" at present.');
  expect((await explain("c/t0")).detail).toContain('There is no server "c"');
  await api("POST", "/users/ada/disable");
  expect(await said("a/t0")).toEqual(["deny", expect.stringContaining("disabled")]);
});

test("an admin who demotes themselves gets the reply, though their stream is cut before it", async () => {
  const { api, listen } = await inProcessGateway();
  for (const name of ["ada", "bob"]) await api("POST", "/users", { name, role: "admin" });
  const { token } = (await api("POST", "/tokens", { user: "ada", scopes: ["call", "admin"] })).body;
  const url = `${await listen()}/api/v1`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const stream = await fetch(`${url}/events`, { headers });
  const isCut = expect(stream.text()).rejects.toThrow("terminated");
  // The reply waits for the audit log, so open requests are rechecked between the change and its reply.
  const record = vi.spyOn(Audit.prototype, "recordChange").mockReturnValueOnce(isCut);
  onTestFinished(() => record.mockRestore());

  const reply = await fetch(`${url}/users/ada`, { method: "PATCH", headers, body: '{"role":"member"}' });

  await isCut;
  expect(record).toHaveBeenCalledOnce();
  expect(await reply.json()).toMatchObject({ name: "ada", role: "member" });
});
