import { expect, test } from "vitest";
import { aroundDeadline, stopDeadlines } from "../../../test/fixtures/clock.mjs";
import { requestArrivedAt } from "../../../test/fixtures/held.mjs";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { listing, packaged, startRegistry } from "../../../test/fixtures/registry.mjs";
import { findServers } from "./index.ts";
import { readPages } from "./read-pages.ts";

const npm = (name, fields = {}, official = {}) =>
  listing(name, { packages: [packaged("npm", "some-package")], ...fields }, official);
const ids = ({ entries }) => entries.map(({ id }) => id);
const serving = (handle) => listen(handle, { path: "" });

test("the local registry refuses what the description does not allow", async () => {
  const { url } = await startRegistry([]);
  const status = async (path, method) => (await fetch(url + path, { method })).status;

  for (const query of ["q=a", "limit=many", "cursor=2", "search=a&search=b"]) {
    expect(await status(`/v0.1/servers?${query}`)).toBe(400);
  }
  expect([await status("/servers"), await status("/v0.1/servers", "POST")]).toEqual([404, 405]);
});

test("with no words, the bundled list is given and the registry is not asked", async () => {
  const registry = await startRegistry([]);

  const { entries } = await findServers("  ", registry.url);

  expect(entries.find(({ id }) => id === "exa")).toMatchObject({
    source: "bundled",
    definition: { url: "https://mcp.exa.ai/mcp", headers: { "x-api-key": "${EXA_API_KEY:-}" } },
  });
  expect(registry.requests).toEqual([]);
});

test("every page is read: the bundled matches come first, then the very name", async () => {
  const names = ["com.a/timer", "com.b/timeline", "com.c/other", "com.d/uptime", "com.e/time-mcp"];
  const registry = await startRegistry(names.map((name) => npm(name)));

  const found = await findServers("time", registry.url);

  expect(ids(found)).toEqual(["time", "com.e/time-mcp", "com.a/timer", "com.b/timeline", "com.d/uptime"]);
  expect([found.problem, registry.requests.length]).toEqual([undefined, 2]);
});

test("of several words, the longest is searched for and the others filter", async () => {
  const { url } = await startRegistry([
    npm("com.a/weather", { description: "At sea" }),
    npm("com.b/weather"),
  ]);

  expect(ids(await findServers("SEA weather", url))).toEqual(["com.a/weather"]);
});

test("old versions and deleted servers are not offered, and deprecated ones say so", async () => {
  const { url } = await startRegistry([
    npm("com.a/wx", { description: "Old" }, { isLatest: false }),
    npm("com.a/wx", { description: "New" }),
    npm("com.b/wx", {}, { status: "deleted" }),
    npm("com.c/wx", { description: "Tired" }, { status: "deprecated" }),
  ]);

  const { entries } = await findServers("wx", url);

  expect(entries.map(({ description }) => description)).toEqual(["New", "(deprecated) Tired"]);
});

test("an odd server or package does not hide the others", async () => {
  const { url } = await startRegistry([
    npm("wx with no namespace"),
    npm("com.a/wx", { packages: [7, packaged("pypi", "wx")], description: null, remotes: "none" }),
    npm("com.b/wx", { packages: [packaged("nuget", "Wx")] }),
  ]);

  expect(await findServers("wx", url)).toEqual({
    entries: [expect.objectContaining({ id: "com.a/wx", summary: "uvx wx@1.0.0" })],
    leftOut: [{ id: "com.b/wx", reason: "nuget packages are not supported" }],
  });
});

test.each([
  ["HTTP 503", (response) => response.writeHead(503).end()],
  ["HTTP 302", (response) => response.writeHead(302, { location: "/elsewhere" }).end()],
  ["not a list of servers", (response) => response.end("<html>")],
  ["not a list of servers", (response) => response.end("{}")],
  ["unknown format", (response) => response.end('{"servers":[{"name":"com.a/time"}]}')],
  ["over 100 servers", (response) => response.end(JSON.stringify({ servers: Array(101).fill(0) }))],
  ["over 2 MiB", (response) => response.write(" ".repeat(3 * 2 ** 20))],
  ["closed", (response) => response.destroy()],
])("a registry that fails is reported, beside the bundled matches: %s", async (reason, answer) => {
  const registry = await serving((_request, response) => answer(response));

  const found = await findServers("time", registry.url);

  expect([ids(found), found.problem]).toEqual([["time"], expect.stringContaining(reason)]);
  expect(registry.requests).toHaveLength(1);
});

test("paging that never ends is stopped, and that is said", async () => {
  const page = JSON.stringify({ servers: [npm("com.a/wx")], metadata: { nextCursor: "again" } });
  const registry = await serving((_request, response) => response.end(page));

  const found = await findServers("wx", registry.url);

  expect([ids(found), found.problem]).toEqual([["com.a/wx"], expect.stringContaining("first 5 pages")]);
  expect(registry.requests).toHaveLength(5);
});

test("a page that stalls ends the search, and the earlier pages are kept", async () => {
  const page = JSON.stringify({ servers: ["first"], metadata: { nextCursor: "next" } });
  const { url } = await serving((request, response) =>
    request.url.includes("cursor") ? response.write("{") : response.end(page),
  );

  expect(await readPages(url, "wx", { seconds: 1 })).toEqual({
    listings: ["first"],
    problem: expect.stringContaining("to the end: it took more than 1 seconds"),
  });
});

test("a search reads 5 pages of 100 servers", async () => {
  const read = async (length) => {
    const listings = Array.from({ length }, (_, index) => listing(`com.a/wx${index}`));
    const pages = await readPages((await startRegistry(listings, { pageSize: 100 })).url, "wx");
    return [pages.listings.length, pages.problem];
  };
  expect(await read(500)).toEqual([500, undefined]);
  expect(await read(501)).toEqual([500, expect.stringContaining("first 5 pages")]);
});

test("a page has 2 MiB", async () => {
  const read = async (bytes) => {
    const { url } = await serving((_request, response) => response.end('{"servers":[7]}'.padEnd(bytes)));
    return readPages(url, "wx");
  };
  expect(await read(2 * 2 ** 20)).toEqual({ listings: [7] });
  expect(await read(2 * 2 ** 20 + 1)).toEqual({
    listings: [],
    problem: expect.stringContaining("over 2 MiB"),
  });
});

test("a search has 60 s", async () => {
  const registry = await serving(() => {});
  const search = () => readPages(registry.url, "wx");
  const start = () => requestArrivedAt(registry, search, (response) => response.end('{"servers":[7]}'));
  expect(await aroundDeadline(60_000, stopDeadlines(), start)).toEqual([
    { listings: [7] },
    { listings: [], problem: expect.stringContaining("more than 60 seconds") },
  ]);
});
