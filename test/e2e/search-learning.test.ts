import { expect, onTestFinished, test } from "vitest";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { serveManyServers } from "../fixtures/many-servers.mjs";
import { namesOf, sampleTools } from "./discovery-harness.ts";
import { ADMIN_TOKEN, client, home, toolyard, until } from "./harness.ts";
import { auditOf } from "./hub-harness.ts";
import { member, OPEN } from "./team-harness.ts";

const FORECAST = "sky__forecast";

async function team(settings = {}) {
  const remote = await serveManyServers(sampleTools());
  onTestFinished(remote.close);
  return toolyard({ servers: remote.servers, settings: { ...OPEN, ...settings } });
}

const find = async ({ api }, q) => namesOf((await api("GET", `/tools/search?q=${q}`)).body.tools);
const finds = (who, q, names = [FORECAST]) => expect.poll(() => find(who, q)).toEqual(names);

async function teach(who, q) {
  await find(who, q);
  await who.call(FORECAST, { city: "Oslo" });
  await finds(who, q);
}

test("a search is learnt from through MCP, the API, a script, a job and chat, with the searches that missed", async () => {
  const models = await serveChatModels();
  const running = await team({ providers: models.providers });
  const named = (name) => member(running, name);
  const [ada, bob, cy, di] = [await named("ada"), await named("bob"), await named("cy"), await named("di")];

  const sdk = await client("SDK 1", `${running.url}/mcp`, { token: ada.token });
  for (const query of ["umbrella", "weather"])
    await sdk.callTool({ name: "tool_search", arguments: { query } });
  await sdk.callTool({ name: "tool_call", arguments: { name: FORECAST, arguments: { city: "Oslo" } } });
  await finds(ada, "umbrellas");

  await teach(bob, "galoshes");

  await find(cy, "mackintosh");
  await cy.api("POST", "/scripts", { code: 'await tools.sky.forecast({ city: "Oslo" })' });
  await finds(cy, "mackintosh");

  await find(di, "poncho");
  await di.api("POST", "/jobs", { tool: FORECAST, arguments: { city: "Oslo" } });
  await finds(di, "poncho");

  models.will(
    [call("tool_search", { query: "parasol weather" })],
    [call(FORECAST, { city: "Oslo" })],
    "Dry.",
  );
  await running.api("POST", "/chat", { message: "Go", model: "local" });
  await finds(running, "parasol");
});

test("what two colleagues teach reaches a third, within their profile, until one is removed or forgotten", async () => {
  const running = await team({ profiles: { default: {}, narrow: { allow: ["bulk/*"] } } });
  const [ada, bob, cy] = [
    await member(running, "ada"),
    await member(running, "bob"),
    await member(running, "cy"),
  ];
  const outsider = await member(running, "di", { profile: "narrow" });
  await teach(ada, "umbrella");
  expect(await find(cy, "umbrella")).toEqual([]);
  await teach(bob, "umbrella");
  await finds(cy, "umbrella");
  expect(await find(outsider, "umbrella")).toEqual([]);

  await running.api("DELETE", "/users/bob");
  await finds(cy, "umbrella", []);
  expect((await cy.api("POST", "/search/forget", { user: "ada" })).status).toBe(403);
  expect((await cy.api("POST", "/search/forget", { all: true })).status).toBe(403);
  await finds(ada, "umbrella");
  expect((await ada.api("POST", "/search/forget", {})).body).toEqual({ records: 1 });
  await finds(ada, "umbrella", []);
  await find(cy, "galoshes");
  await cy.api("POST", "/search/forget", {});
  await cy.call(FORECAST, { city: "Oslo" });
  await teach(cy, "poncho");
  expect(await find(cy, "galoshes")).toEqual([]);
  expect(JSON.stringify(await auditOf(running, "")) + running.log()).not.toContain("umbrella");
});

test("admins see the ranks of the tools that were called, and forget everything, from the command line", async () => {
  const running = await team();
  const ada = await member(running, "ada");
  for (const q of ["weather", "umbrella"]) {
    await find(ada, q);
    await ada.call(FORECAST, { city: "Oslo" });
  }
  await find(ada, "rain");
  const { run } = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const stats = async () => (await running.api("GET", "/search/stats")).body;
  await expect.poll(stats).toMatchObject({ searches: 3, followed: 2 });
  expect((await run(["search", "stats"])).stdout).toMatch(
    /Followed by a call: 2\..*\n1 +1 +50%.*missed +1 +50%/s,
  );
  expect((await ada.api("GET", "/search/stats")).status).toBe(403);

  await finds(ada, "umbrella");
  expect((await run(["search", "forget", "--all"])).stdout).toContain("Forgot 1 record");
  await finds(ada, "umbrella", []);
});

test("with learning off, nothing is counted or kept", async () => {
  const running = await team({ tool_discovery: { learn: false } });
  await find(running, "umbrella");
  await running.call(FORECAST, { city: "Oslo" });
  expect(await find(running, "umbrella")).toEqual([]);
  expect((await running.api("GET", "/search/stats")).body.searches).toBe(0);
  expect((await running.api("POST", "/search/forget", { all: true })).body).toEqual({ records: 0 });
});

test("what one gateway learns reaches every other, and one that starts later", async () => {
  const running = await team();
  await teach(running, "umbrella");
  for (const gateway of running.gateways) await finds(gateway.api ? gateway : running, "umbrella");
  if (running.addGateway) return finds(await running.addGateway(), "umbrella");
  await running.stop();
  await finds(await toolyard({ home: running.home }), "umbrella");
});

/** An OpenAI-compatible endpoint, to which umbrellas and the weather mean the same. */
async function serveEmbeddings() {
  const provider = { texts: [], state: "up" };
  const vectorOf = (text) => (/umbrella|weather/.test(text) ? [1, 0] : [0, 1]);
  const { url } = await listen(async (request, response) => {
    const { input } = await new Response(request).json();
    provider.texts.push(...input);
    if (provider.state === "silent") return;
    if (provider.state === "failing") return response.writeHead(500).end();
    const data = input.map((text, index) => ({ object: "embedding", index, embedding: vectorOf(text) }));
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ object: "list", data }));
  });
  const settings = {
    providers: { local: { type: "openai-compatible", base_url: new URL("/v1", url).href, model: "chat" } },
    tool_discovery: { embeddings: { provider: "local", model: "embedder", timeout: 2 } },
  };
  return Object.assign(provider, { settings });
}

test("embeddings find a tool by meaning, each tool is embedded once, and words go on when the provider does not", async () => {
  const provider = await serveEmbeddings();
  const running = await team(provider.settings);
  const firstFor = async (q) => (await find(running, q))[0];
  const embeddedTools = () => provider.texts.filter((text) => /^(sky|bulk)\./.test(text));
  await until(() => new Set(embeddedTools()).size === 25, "the tools to be embedded");
  await expect.poll(() => firstFor("umbrella")).toBe(FORECAST);
  expect(await firstFor("t7")).toBe("bulk__t7");

  provider.state = "failing";
  expect([await find(running, "umbrella"), await firstFor("rain")]).toEqual([[], "sky__seed_clouds"]);
  provider.state = "up";
  await expect.poll(() => firstFor("umbrella")).toBe(FORECAST);
  provider.state = "silent";
  expect([await find(running, "umbrella"), await firstFor("rain")]).toEqual([[], "sky__seed_clouds"]);
  expect(embeddedTools().filter((text) => text.includes("forecast"))).toHaveLength(1);
});
