import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith, many, namesOf, withTools } from "../../../../../test/fixtures/limits.mjs";
import { listen } from "../../../../../test/fixtures/loopback.mjs";
import { entriesOf } from "../../../../../test/support/store-entries.mjs";

test("a search may have a query of 2,000 characters, and 100 results or names, on the API and over MCP", async () => {
  const { api, wire } = await gatewayWith({ tools: 101 });
  const client = await wire();
  const queryOf = (length) => "t7".padEnd(length, "!");
  const found = async (args) => (await client.call("tool_search", args)).structuredContent.tools;
  const failure = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] });

  expect((await api("GET", `/tools/search?q=${queryOf(2000)}`)).body.tools).toMatchObject([
    { name: "s__t7" },
  ]);
  expect(await api("GET", `/tools/search?q=${queryOf(2001)}`)).toMatchObject(refusal(400, "2000"));
  expect((await api("GET", "/tools/search?q=&limit=100")).body.tools).toHaveLength(100);
  expect(await api("GET", "/tools/search?q=&limit=101")).toMatchObject(refusal(400, "100"));

  expect(await found({ query: queryOf(2000) })).toMatchObject([{ name: "s__t7" }]);
  expect(await client.call("tool_search", { query: queryOf(2001) })).toMatchObject(failure("2000"));
  expect(await found({ server: "s", limit: 100 })).toHaveLength(100);
  expect(await client.call("tool_search", { server: "s", limit: 101 })).toMatchObject(failure("100"));
  expect(await found({ server: "s", names: namesOf(100) })).toHaveLength(100);
  expect(await client.call("tool_search", { names: namesOf(101) })).toMatchObject(failure("100"));
});

test.each([
  [24, "s__t0"],
  [25, "tool_search"],
])("24 tools are listed, and more are deferred: with %d the list starts with %s", async (tools, first) => {
  const client = await (await gatewayWith({ tools })).wire();

  expect((await client.tools())[0].name).toBe(first);
});

test("a working set holds 300 tools", async () => {
  const client = await (await gatewayWith({ tools: 301 })).wire();
  const load = (names) => client.call("tool_search", { server: "s", names });
  const listed = async () => (await client.tools()).flatMap(({ name }) => name.split("s__")[1] ?? []);

  for (const from of [0, 100, 200]) await load(namesOf(100, from));
  expect(await listed()).toEqual(namesOf(300));

  await load(["t300"]);
  expect(await listed()).toEqual(namesOf(300, 1));
});

test("a person has 300 pins, and so has everyone", async () => {
  const { api, store } = await withTools();
  const pins = JSON.stringify(many(299, (name) => ({ server: "gone", originalName: name, name })));

  for (const [key, whose] of Object.entries({ "pins:admin": "me", pins: "everyone" })) {
    await store.set(key, pins);
    expect((await api("PUT", `/pins/s__work?for=${whose}`)).status).toBe(200);
    expect(await api("PUT", `/pins/s__wait?for=${whose}`)).toEqual(refusal(409, "300 tools"));
  }
});

test("a removed user's pins leave the store, and everyone's stay", async () => {
  const { api, member, store } = await withTools({ profiles: { default: {} } });
  const ada = await member("ada");
  await ada("PUT", "/pins/s__work");
  await api("PUT", "/pins/s__wait?for=everyone");
  const keys = async () => (await entriesOf(store, "pins")).map(({ key }) => key);
  expect(await keys()).toHaveLength(2);

  await api("DELETE", "/users/ada");

  expect(await keys()).toEqual(["pins"]);
});

test("a tool whose text the embedding model refuses does not hold up the rest of its batch", async () => {
  const batches: string[][] = [];
  const provider = await listen(
    async (request, response) => {
      const { input } = await json(request);
      batches.push(input);
      if (input.includes("s. t1")) return response.writeHead(400).end();
      response.end(JSON.stringify({ data: input.map((_, index) => ({ index, embedding: [1, 0] })) }));
    },
    { path: "/v1" },
  );
  const settings = {
    providers: { local: { type: "openai-compatible", base_url: provider.url } },
    tool_discovery: { embeddings: { provider: "local", model: "embedder" } },
  };
  const gateway = await gatewayWith({ tools: 2, settings, longLived: true });
  await gateway.listen();
  const found = async () => (await gateway.api("GET", "/tools/search?q=umbrella")).body.tools;

  await expect.poll(found).toMatchObject([{ name: "s__t0" }]);
  expect(batches).toContainEqual(["s. t0", "s. t1"]);
});
