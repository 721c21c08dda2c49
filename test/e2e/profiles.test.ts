import { expect, test } from "vitest";
import { LIST_CHANGED, listedBy, namesOf } from "./discovery-harness.ts";
import { fixture, openWire, textOf, toolyard } from "./harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { ERAS, openListener, showcase } from "./pairings.ts";
import { issue, member } from "./team-harness.ts";

const servers = { plain: fixture("plain") };

test("at every entry point, what a profile forbids is answered just as if it did not exist", async () => {
  const show = await showcase("show", { transport: "http" });
  const profiles = { default: { allow: ["plain", "show/work", "hidden/*"], deny: ["plain/s*", "hidden"] } };
  const guarded = await toolyard({ servers: { ...servers, show, hidden: show }, settings: { profiles } });
  const bare = await toolyard({
    servers: {
      plain: fixture("plain", { excludeTools: ["set", "surroundings"] }),
      show: { ...show, includeTools: ["work"] },
    },
    settings: { profiles },
  });

  async function answersAt(running) {
    const ada = await member(running, "ada");
    const [mcp, ...others] = await Promise.all(
      ["/mcp?discovery=deferred", "/mcp/servers/plain", "/mcp/servers/hidden"].map((path) =>
        openWire("modern", running.url + path, { token: ada.token }),
      ),
    );
    const answers = await Promise.all([
      ada.toolNames(),
      mcp.tools(),
      mcp.result("server/discover"),
      ...["plain__set", "plain__sett", "hidden__work"].flatMap((name) => [
        mcp.request("tools/call", { name }),
        mcp.call("tool_call", { name }),
        mcp.call("tool_search", { query: name }),
        mcp.call("tool_search", { names: [name] }),
        ada.call(name),
        ada.api("POST", "/jobs", { tool: name }),
        ada.api("PUT", `/pins/${name}`),
        ada.api("GET", `/tools/search?q=${name}`),
      ]),
      ...others.flatMap((wire) => [wire.request("tools/list"), wire.request("tools/call", { name: "set" })]),
      ...[
        "/servers/plain",
        "/servers/plain/tools",
        "/servers/hidden",
        "/servers/hiden/tools",
        "/tools/search?q=&server=hidden",
        "/sign-ins?server=hidden",
      ].map((path) => ada.api("GET", path)),
      ada.api("POST", "/servers/hidden/run", { calls: [{ tool: "work" }] }),
      ada.api("POST", "/jobs", { server: "plain", tool: "set" }),
    ]);
    return { ada, mcp, answers: JSON.stringify(answers, undefined, 1) };
  }
  const [{ ada, mcp, answers }, absent] = await Promise.all([guarded, bare].map(answersAt));

  expect(answers).toBe(absent.answers);
  expect(await ada.toolNames()).toEqual(
    ["echo", "pid", "get", "fail", "crash", "wait"].map((name) => `plain__${name}`).concat("show__work"),
  );
  expect(await mcp.result("prompts/list")).toMatchObject({ prompts: [] });
  expect(await mcp.result("resources/list")).toMatchObject({ resources: [] });
  for (const [method, params] of [
    ["prompts/get", { name: "show__greet" }],
    [
      "completion/complete",
      { ref: { type: "ref/prompt", name: "hidden__greet" }, argument: { name: "who", value: "" } },
    ],
    ...["note://only-show", "toolyard://hidden/note://readme"].map((uri) => ["resources/read", { uri }]),
  ]) {
    expect((await mcp.request(method, params)).error.message).toMatch(/Unknown prompt|Resource not found/);
  }
});

test("a profile sets pins and the discovery mode, and its route narrows but never widens", async () => {
  const profiles = {
    default: { allow: ["plain/*et"], discovery: "deferred", pins: ["plain/get", "plain/echo"] },
    getters: { allow: ["*/get", "*/echo"] },
  };
  const running = await toolyard({ servers, settings: { profiles } });
  const { token } = await member(running, "ada");
  const at = (path, options) => openWire("modern", running.url + path, options);

  expect(await listedBy(await at("/mcp", { token }))).toEqual(["plain__get"]);
  expect(namesOf(await (await at("/mcp/profiles/getters?discovery=eager", { token })).tools())).toEqual([
    "plain__get",
  ]);
  expect(namesOf(await (await at("/mcp/profiles/getters")).tools())).toEqual(["plain__echo", "plain__get"]);
  expect((await (await at("/mcp/profiles/none")).post({ id: 1, method: "tools/list" })).status).toBe(404);
  expect((await running.api("PUT", "/profiles/default", {})).status).toBe(409);
  expect((await running.api("PUT", "/profiles/typo", { denny: ["*"] })).status).toBe(400);
});

test("a change of profile reaches open streams and waiting jobs, and one that is removed allows nothing", async () => {
  const running = await toolyard({
    servers: { plain: fixture("plain", { max_concurrency: 1 }) },
    cluster: { workers: 1 },
  });
  await running.api("PUT", "/profiles/default", {});
  const ada = await member(running, "ada");
  const listeners = await Promise.all(
    ERAS.map((era) => openListener(era, `${running.url}/mcp`, [], { token: ada.token })),
  );
  const [jobs, first, second] = [jobsAt(running, ada.token), gated(), gated()];
  const blocking = running.call("plain__wait", first.args);
  await first.started();
  const waiting = await jobs.submit("plain__wait", second.args);

  await running.api("PUT", "/profiles/default", { allow: ["plain/echo"] });
  first.open();

  expect(textOf(await blocking)).toBe("done");
  expect(await jobs.get(waiting)).toMatchObject({ status: 404 });
  await expect.poll(async () => (await running.api("GET", `/jobs/${waiting}`)).body.status).toBe("failed");
  expect(second.runs()).toEqual([]);
  for (const { wire, received } of listeners) {
    await expect.poll(() => received.map(({ method }) => method)).toContain(LIST_CHANGED);
    expect(namesOf(await wire.tools())).toEqual(["plain__echo"]);
  }
  await running.api("DELETE", "/profiles/default");
  expect(await ada.toolNames()).toEqual([]);
});

test("a rate limit is one person's, over their tokens and all replicas, and answers 429 at every entry point", async () => {
  const profiles = { default: { rate_limit: { calls: 5, seconds: 3600 } } };
  const running = await toolyard({
    servers: { plain: fixture("plain", { isolation: "shared" }) },
    settings: { profiles },
  });
  const [ada, bob] = await Promise.all(["ada", "bob"].map((name) => member(running, name)));
  const other = await issue(running, { user: "ada" });

  const results = await Promise.all(
    Array.from({ length: 12 }, (_, at) => [ada, other][Math.floor(at / 6)].call("plain__echo")),
  );

  expect(results.filter(({ content }) => content)).toHaveLength(5);
  const wires = await Promise.all(
    ERAS.map((era) => openWire(era, `${running.url}/mcp`, { token: ada.token })),
  );
  const refusals = await Promise.all([
    ada.api("POST", "/tools/plain__echo/call"),
    ada.api("POST", "/jobs", { tool: "plain__echo" }),
    ...wires.map((wire) => wire.post({ id: 1, method: "tools/call", params: { name: "plain__echo" } })),
  ]);
  for (const { status, headers } of refusals) {
    expect([status, headers.get("retry-after")]).toEqual([429, expect.stringMatching(/^3[56]\d\d$/)]);
  }
  expect(textOf(await bob.call("plain__echo"))).toBe("{}");
});

test("a rule that denies by arguments on a whole server covers its prompts, and withholds its resources", async () => {
  // biome-ignore lint/suspicious/noThenProperty: a rule has this key.
  const rule = (tool) => ({ rules: [{ tool, when: "has(args.city) && args.city != 'Oslo'", then: "deny" }] });
  const running = await toolyard({
    servers: { all: await showcase("all", { transport: "http" }) },
    settings: { profiles: { whole: rule("all/*"), one: rule("all/work") } },
  });
  const [whole, one] = await Promise.all(
    ["whole", "one"].map((name) => openWire("legacy", `${running.url}/mcp/profiles/${name}`)),
  );
  const prompt = (city) => whole.request("prompts/get", { name: "all__greet", arguments: { city } });
  const [{ uri }] = (await one.result("resources/list")).resources;

  expect((await prompt("Oslo")).result.messages).toHaveLength(1);
  expect((await prompt("Rome")).error.message).toContain("denies a call when");
  expect(await one.request("resources/read", { uri })).toHaveProperty("result");
  expect(await whole.request("resources/read", { uri })).toHaveProperty("error");
});
