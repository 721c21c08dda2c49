import { parseServer } from "@toolyard/config";
import { expect, test } from "vitest";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { serveTools } from "../../../../../test/fixtures/held.mjs";
import { many } from "../../../../../test/fixtures/limits.mjs";
import { startRegistry } from "../../../../../test/fixtures/registry.mjs";
import { AcceptedDefinitions } from "../../core/servers/state/accepted-definitions.ts";

test("1,000 held tools are accepted at once", async () => {
  const server = await serveTools();
  const definition = { url: server.url, pin_definitions: true };
  const { api, store } = await inProcessGateway({ servers: { s: definition } });
  const { config } = parseServer("s", definition);
  const definitions = new AcceptedDefinitions(store);
  server.tools = many(1001, (name) => ({ name, inputSchema: { type: "object" } }));
  await definitions.recordListed(config, []);
  await definitions.recordListed(config, server.tools);
  const held = async () => (await api("GET", "/servers/s/held")).body.held.map(({ id }) => id);
  const ids = await held();

  expect(await api("POST", "/servers/s/accept", { ids })).toEqual(refusal(400, "1000 items"));
  expect((await api("POST", "/servers/s/accept", { ids: ids.slice(0, 1000) })).status).toBe(204);
  expect(await held()).toEqual(ids.slice(1000));
});

test("a search of the registry has 200 characters", async () => {
  const registry = await startRegistry([]);
  const { api } = await inProcessGateway({ settings: { registry: { url: registry.url } } });

  expect(await api("GET", `/registry?q=${"x".repeat(200)}`)).toEqual({ status: 200, body: { entries: [] } });
  expect(await api("GET", `/registry?q=${"x".repeat(201)}`)).toEqual(refusal(400, "200 characters"));
  expect(registry.requests).toHaveLength(1);
});
