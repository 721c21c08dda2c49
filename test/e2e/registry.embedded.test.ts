import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { listing, packaged, startRegistry, startSlowRegistry } from "../fixtures/registry.mjs";
import { onTerminal, refusal } from "./cli-harness.ts";
import { CLIENT_TOKEN, home, toolyard } from "./harness.ts";

const KEY = "MCP_COM_ACME__TIDES_API_KEY";
const environmentVariables = [{ name: "API_KEY", description: "Your key", isRequired: true, isSecret: true }];
const LISTINGS = [
  listing("com.acme/tides", {
    packages: [
      packaged("npm", "@acme/tides", { environmentVariables }),
      packaged("oci", "acme/tides", { environmentVariables }),
    ],
  }),
  listing("com.acme/weather", { packages: [packaged("pypi", "weather")] }),
  listing("org.other/weather-mcp", {
    description: "Clears\u001b[2J the\nscreen",
    remotes: [{ type: "streamable-http", url: "https://weather.example/mcp" }],
  }),
];

const saved = (user) => JSON.parse(readFileSync(user.serversFile, "utf8")).mcpServers;

async function userOf(starting = startRegistry(LISTINGS)) {
  const registry = await starting;
  const user = home({ settings: { registry: { url: registry.url } } });
  return { registry, user, mcp: (...args) => user.run(["mcp", ...args]) };
}

test("a bundled name and an npm package are added without asking the registry", async () => {
  const { registry, user, mcp } = await userOf();

  expect((await mcp("add", "playwright")).stdout).toContain("npx -y @playwright/mcp@latest");
  await mcp("add", "@playwright/mcp", "--name", "exact");
  expect((await mcp("add", "exa", "-H", "X-Api-Key: s3cret")).stdout).not.toContain("s3cret");

  expect(saved(user)).toEqual({
    playwright: {
      command: "npx",
      args: ["-y", "@playwright/mcp@latest", "--isolated"],
      cwd: "${TOOLYARD_USER_DIR}",
    },
    exact: { command: "npx", args: ["-y", "@playwright/mcp"] },
    exa: { url: "https://mcp.exa.ai/mcp", headers: { "X-Api-Key": "s3cret" } },
  });
  expect(registry.requests).toEqual([]);
});

test("the only match is shown and added, with its secret as a variable", async () => {
  const { user, mcp } = await userOf();

  const { code, stdout } = await user.run(["mcp", "add", "tides"], { env: { [KEY]: "s3cret" } });
  await mcp("add", "com.acme/tides#docker", "--name", "boxed", "-e", "UNITS=m");

  expect(code).toBe(0);
  expect(stdout).toMatch(/Runs +npx -y @acme\/tides@1\.0\.0\n/);
  expect(stdout).toContain(`${KEY} (Your key)`);
  expect(saved(user)).toEqual({
    tides: { command: "npx", args: ["-y", "@acme/tides@1.0.0"], env: { API_KEY: `\${${KEY}}` } },
    boxed: {
      command: "docker",
      args: ["run", "-e", "UNITS", "-i", "--rm", "-e", "API_KEY", "acme/tides:1.0.0"],
      env: { API_KEY: `\${${KEY}}`, UNITS: "m" },
    },
  });
});

test("with no terminal, an ambiguous or unknown name adds nothing, and browse lists", async () => {
  const { user, mcp } = await userOf();

  const [ambiguous, unknown, noCommand, listed] = await Promise.all([
    mcp("add", "weather"),
    mcp("add", "nothing-like-it"),
    mcp("add", "tides", "--"),
    mcp("browse", "weather"),
  ]);

  expect(listed).toMatchObject({ code: 0, stdout: expect.stringContaining("Clears [2J the screen") });
  expect(listed.stdout).toMatch(/^com\.acme\/weather +registry .*\n +uvx weather@1\.0\.0\n/);
  expect(ambiguous).toEqual(refusal(1, listed.stdout));
  expect(noCommand).toEqual(refusal(2, "-- and a command"));
  expect(unknown).toEqual(refusal(1, "No server that can be added matches"));
  expect(existsSync(user.serversFile)).toBe(false);
});

test("a registry that is down is reported, and the bundled matches are still listed", async () => {
  const { mcp } = await userOf(listen((request) => request.socket.destroy(), { path: "" }));

  const [added, listed] = await Promise.all([mcp("add", "weather"), mcp("browse", "playwright", "--json")]);

  expect(added).toEqual(refusal(1, "could not be searched"));
  expect(listed.code).toBe(1);
  expect(JSON.parse(listed.stdout)).toMatchObject({
    entries: [{ id: "playwright" }],
    problem: expect.stringContaining("could not be searched"),
  });
});

test("on a terminal, add asks which, shows the command, and takes no for an answer", async () => {
  const { user } = await userOf();
  const running = onTerminal(user, ["mcp", "add", "weather"]);

  await running.printed(/org\.other\/weather-mcp/);
  running.type("\r");
  await running.printed(/uvx weather@1\.0\.0.*Add it as "weather"/s);
  running.type("\r");

  expect(await running.exited).toBe(0);
  expect(existsSync(user.serversFile)).toBe(false);
});

test("on a terminal, browse searches, and adds what is chosen", async () => {
  const { user } = await userOf();
  const running = onTerminal(user, ["mcp", "browse"]);

  await running.printed(/Search for a server/);
  running.type("weather\r");
  await running.printed(/org\.other\/weather-mcp/);
  running.type("\x1b[B\r");
  await running.printed(/Add it as "weather"/);
  running.type("y");

  expect(await running.exited).toBe(0);
  expect(saved(user)).toEqual({ weather: { url: "https://weather.example/mcp" } });
  expect(running.stdout).not.toContain("\x1b[2J");
});

test("the API gives an admin entries that can be added, and says when the registry is down", async () => {
  const registry = await startRegistry(LISTINGS);
  const { api } = await toolyard({ env: { TOOLYARD_REGISTRY_URL: registry.url } });

  const { entries } = (await api("GET", "/registry?q=tides")).body;
  expect(entries[0]).toMatchObject({ id: "com.acme/tides", variables: [{ name: KEY }] });
  const { name, definition } = entries[0];
  expect(
    (await api("POST", "/servers", { name, definition: { ...definition, disabled: true } })).status,
  ).toBe(201);
  expect((await api("GET", "/registry", undefined, { token: CLIENT_TOKEN })).status).toBe(403);

  await registry.close();
  expect((await api("GET", "/registry")).body).toEqual({ entries: expect.any(Array) });
  expect((await api("GET", "/registry?q=playwright")).body).toMatchObject({
    entries: [{ id: "playwright", source: "bundled" }],
    problem: expect.stringContaining("could not be searched"),
  });
});

test("bundled matches are given while the registry is still searching, and the rest when they come", async () => {
  const slow = startSlowRegistry([listing("com.acme/playwright", { packages: [packaged("npm", "acme")] })]);
  const { registry, user } = await userOf(slow);
  const { api } = await toolyard({ env: { TOOLYARD_REGISTRY_URL: registry.url } });
  const ids = async (query) => (await api("GET", `/registry?${query}`)).body.entries.map(({ id }) => id);
  const all = ids("q=playwright");
  const listed = user.start(["mcp", "browse", "playwright"]);
  const [hasty, patient] = [0, 1].map(() => onTerminal(user, ["mcp", "browse", "playwright"]));

  expect(await ids("q=playwright&source=bundled")).toEqual(["playwright"]);
  await listed.printed(/^playwright +bundled/);
  await Promise.all([hasty, patient].map((running) => running.printed(/More from the registry/)));
  hasty.type("\r");
  patient.type("\x1b[B\r");
  expect([await hasty.exited, Object.keys(saved(user))]).toEqual([0, ["playwright"]]);

  registry.release();
  expect(await all).toEqual(["playwright", "com.acme/playwright"]);
  await patient.printed(/com\.acme\/playwright/);
  expect([await listed.exited, listed.stdout.match(/^\S+/gm)]).toEqual([0, await all]);
});
