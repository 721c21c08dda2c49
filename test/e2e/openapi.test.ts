import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveIssuer } from "../fixtures/issuer.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { serveRestApi } from "../fixtures/rest-api.mjs";
import { ADMIN_TOKEN, CLIENT_KINDS, client, home, textOf, toolyard } from "./harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { member, OPEN, signInAs } from "./team-harness.ts";

const JSON_TYPE = { "content-type": "application/json" };

test("Toolyard's own API is added from the command line, and works through every kind of client", async () => {
  const [inner, outer] = await Promise.all([toolyard({ mode: "embedded" }), toolyard()]);
  const user = home({ env: { TOOLYARD_URL: outer.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const openapi = `${inner.url}/api/v1/openapi.json`;
  expect(await user.run(["mcp", "add", "yard", "--openapi", openapi, "--token", ADMIN_TOKEN])).toMatchObject({
    code: 0,
  });
  await expect
    .poll(() => outer.server("yard"))
    .toMatchObject({ state: "ready", transport: "openapi", warnings: [] });

  for (const [index, kind] of CLIENT_KINDS.entries()) {
    const sdk = await client(kind, `${outer.url}/mcp/servers/yard`, { token: ADMIN_TOKEN });
    const name = `person${index}`;
    const made = await sdk.callTool({ name: "post_users", arguments: { body: { name } } });
    expect(made.structuredContent, textOf(made)).toMatchObject({ name, role: "member" });
    const again = await sdk.callTool({ name: "post_users", arguments: { body: { name } } });
    expect([again.isError, textOf(again)]).toEqual([true, expect.stringMatching(/^HTTP 409 Conflict\n\n\{/)]);
  }
  const jobs = jobsAt(outer, ADMIN_TOKEN);
  await jobs.ended(await jobs.submit("yard__delete_users_name", { name: "person0" }));
  expect((await outer.call("yard__get_users", { limit: 5 })).structuredContent.users).toHaveLength(2);
});

test("replies keep their digits, their kind and their paging, and a request is sent once", async () => {
  const api = await serveRestApi({
    list: [200, { ...JSON_TYPE, link: '</list?page=2>; rel="next"' }, "[12345678901234567890, 1.10]"],
    picture: [200, { "content-type": "image/png" }, Buffer.of(0, 255)],
    report: [200, { "content-type": "application/pdf" }, Buffer.of(0, 255)],
    latin: [200, { "content-type": "text/plain; charset=iso-8859-1" }, Buffer.of(0xe9)],
    none: [204, { "content-length": "2", "content-encoding": "gzip" }],
    busy: [429, { "retry-after": "7" }, "Slow down"],
    away: [307, { location: "http://localhost:1/away" }],
    made: [303, { location: "/made/" }],
    cut: "hang up",
  });
  const running = await toolyard({ servers: { a: { openapi: api.openapi } } });
  const content = async (name) => (await running.call(`a__${name}`)).content;

  const { text, body } = await running.api("POST", "/tools/a__list/call", {});
  expect(text).toContain('"structuredContent":{"result":[12345678901234567890,1.10]}');
  expect(body.content[1].text).toBe('HTTP 200 OK\nlink: </list?page=2>; rel="next"');
  expect(await content("picture")).toEqual([{ type: "image", mimeType: "image/png", data: "AP8=" }]);
  expect(await content("report")).toMatchObject([
    { resource: { mimeType: "application/pdf", blob: "AP8=" } },
  ]);
  expect(await content("latin")).toMatchObject([{ text: "é" }]);
  expect(await content("none")).toMatchObject([{ text: "HTTP 204 No Content" }]);
  expect(await running.call("a__busy")).toMatchObject({
    isError: true,
    content: [{ text: "HTTP 429 Too Many Requests\nretry-after: 7\n\nSlow down" }],
  });
  expect(textOf(await running.call("a__away"))).toContain("location: http://localhost:1/away");
  expect(textOf(await running.call("a__made"))).toBe("HTTP 303 See Other\nlocation: /made/");
  expect(await running.call("a__cut")).toMatchObject({ code: "outcome_unknown" });
  expect(textOf(await running.call("a__send"))).toMatch(/^Nothing was sent.*"key"/s);
  expect(api.calls).toHaveLength(9);
});

test("each person's key and the team's reach the API, not the description's host or a member", async () => {
  const [api, docs] = [await serveRestApi({ other: [204] }), await serveRestApi({ other: [204] })];
  const [headers, query] = [{ "X-Key": "${user:KEY}" }, { key: "${TEAM_KEY}", who: "${user:KEY}" }];
  const servers = {
    a: { openapi: docs.openapi, url: api.url, headers, query, excludeTools: ["tag:repl*"] },
    b: { openapi: docs.openapi, includeTools: ["debug", "oth*"] },
  };
  const running = await toolyard({ servers, settings: OPEN, env: { TEAM_KEY: "the-key-of-the-team" } });
  const ada = await member(running, "ada");
  await ada.api("PUT", "/secrets/KEY", { value: "hers&alone" });

  expect((await ada.call("a__echo")).structuredContent).toMatchObject({
    url: "/echo?key=********&who=hers%26alone",
    "x-key": "hers&alone",
  });
  expect(api.calls[0].url).toContain("key=the-key-of-the-team");
  expect(await ada.toolNames()).toEqual(["a__echo", "a__send", "b__echo", "b__other"]);
  expect(docs.requests.map(({ url, headers: sent }) => [url, sent["x-key"]])).toEqual(
    docs.requests.map(() => ["/openapi.json", undefined]),
  );
});

test("a changed `servers` does not move the credentials, even after a restart", async () => {
  const [docs, first, second] = [await serveRestApi(), await serveRestApi(), await serveRestApi()];
  docs.description.servers = [{ url: first.url }];
  const running = await toolyard({
    servers: { a: { openapi: docs.openapi, headers: { "X-Key": "the-key" } } },
  });
  expect((await running.call("a__echo")).structuredContent["x-key"]).toBe("the-key");

  docs.description.servers = [{ url: second.url }];
  await running.stop();
  const again = await toolyard({ home: running.home });

  expect(await again.call("a__echo")).toMatchObject({
    code: "forbidden",
    detail: expect.stringContaining(second.url),
  });
  expect(second.requests).toEqual([]);
});

test("a $ref reaches only the description's own host, and a description that is too large is refused", async () => {
  const other = await serveRestApi();
  const api = await serveRestApi({
    "pet.yaml": [200, {}, "name: pet\nin: query"],
    moved: [302, { location: other.openapi }],
  });
  const user = home();
  writeFileSync(join(user.dir, "secret.yaml"), "name: secret\nin: query");
  const referring = (...refs) =>
    Object.fromEntries(refs.map(($ref, index) => [`/${index}`, { get: { parameters: [{ $ref }] } }]));
  api.description.paths = referring("pet.yaml", other.openapi, "moved", `file://${user.dir}/secret.yaml`);
  writeFileSync(
    join(user.dir, "api.json"),
    JSON.stringify({ openapi: "3.0.0", paths: referring("secret.yaml") }),
  );
  const large = await listen((_request, response) => response.end(Buffer.alloc(33 * 2 ** 20, " ")));
  user.writeServers({
    a: { openapi: api.openapi },
    file: { openapi: "api.json" },
    large: { openapi: large.url },
  });

  const running = await toolyard({ home: user });

  expect((await running.api("GET", "/tools")).body.tools).toMatchObject([
    { inputSchema: { properties: { pet: {} } } },
  ]);
  const reasons = async (name) =>
    (await running.server(name)).warnings.map((text) => /private address|local file/.exec(text)?.[0]);
  expect(await reasons("a")).toEqual(["private address", "private address", "local file"]);
  expect(await reasons("file")).toEqual(["local file"]);
  expect(other.requests).toEqual([]);
  expect((await running.server("large")).error).toContain("over the limit of 32 MiB");
});

test("a person signs in to an API as to any server", async () => {
  const [issuer, api] = [await serveIssuer(), await serveRestApi()];
  const tokenOf = ({ headers }) =>
    issuer.provider.AccessToken.find(headers.authorization?.slice("Bearer ".length));
  api.allows = (request) => request.url === "/openapi.json" || tokenOf(request);
  const docs = { openapi: api.openapi, oauth: { issuer: issuer.url, scopes: ["read"] } };
  const running = await toolyard({ servers: { docs }, settings: OPEN });
  const ada = await member(running, "ada");
  expect(await ada.call("docs__echo")).toMatchObject({ code: "sign_in_needed" });

  await signInAs("ada", ada);

  await expect.poll(async () => (await ada.call("docs__echo")).structuredContent?.url).toBe("/echo");
  expect((await tokenOf(api.calls.at(-1))).accountId).toBe("ada");
});
