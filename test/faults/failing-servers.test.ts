import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { client, fixture, isAlive, textOf, toolyard, until } from "../e2e/harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { pidsIn, scratch } from "../fixtures/scratch.mjs";
import { serveSdk1Http } from "../fixtures/sdk-http.mjs";

const SECRET = "sk-0123456789";

/** A server that reads its behaviour from a file at each start. `setBehaviour` writes that file. */
function failingServer(behaviour, options = {}) {
  const file = scratch();
  const setBehaviour = (next) => writeFileSync(file("behaviour"), next);
  setBehaviour(behaviour);
  const entry = fixture("failing-start", {
    args: [file("starts"), file("behaviour")],
    env: { API_KEY: SECRET },
    ...options,
  });
  return { entry, setBehaviour, starts: () => pidsIn(file("starts")) };
}

test("P3: a server that cannot start shows why, with its last lines and no secret", async () => {
  const { server, call, log } = await toolyard({
    servers: {
      exits: failingServer("exit").entry,
      refuses: failingServer("refuse").entry,
      missing: { command: "no-such-program" },
      misplaced: fixture("plain", { cwd: "/no/such/folder" }),
      killed: { command: "sh", args: ["-c", "kill -KILL $$"] },
    },
  });
  const reasons = {
    exits: /exited with code 1:\nloading step 92.*\nmissing key: \S+ was rejected$/s,
    refuses: /refused the handshake: missing key: \S+ was rejected/,
    missing: /"no-such-program" was not found/,
    misplaced: /\/no\/such\/folder does not exist/,
    killed: /SIGKILL/,
  };

  for (const [name, reason] of Object.entries(reasons)) {
    const status = await server(name);
    const problem = await call(`${name}__pid`);
    expect(status).toMatchObject({ state: "down", error: expect.stringMatching(reason) });
    expect(problem).toMatchObject({ code: "unavailable", detail: expect.stringMatching(reason) });
    expect(JSON.stringify([status, problem]) + log()).not.toContain(SECRET);
  }
});

test.each(["exit", "refuse"])(
  "P3: restarts back off when a server starts to %s, and it is back once mended",
  async (behaviour) => {
    const { entry, setBehaviour, starts } = failingServer("well");
    const { call, server } = await toolyard({ servers: { moody: entry } });
    setBehaviour(behaviour);

    for (let calls = 0; calls < 40; calls++) {
      const problem = await call("moody__pid");
      expect(problem).toMatchObject({ code: "unavailable", detail: expect.stringContaining("missing key") });
      expect(problem.detail).not.toContain(SECRET);
    }

    expect(starts().length).toBeLessThan(20);
    await expect.poll(() => server("moody")).toMatchObject({ state: "down" });
    setBehaviour("well");
    await expect.poll(() => server("moody")).toMatchObject({ state: "ready" });
    expect(Number(textOf(await call("moody__pid")))).toBeOneOf(starts());
  },
);

test("a legacy server that exits on a modern probe, or ignores it, is served", async () => {
  const servers = {
    exits: failingServer("exit on probe").entry,
    ignores: failingServer("ignore probe").entry,
  };
  const { call } = await toolyard({ servers });

  for (const name of Object.keys(servers)) expect(textOf(await call(`${name}__pid`))).toMatch(/^\d+$/);
});

async function failingServers() {
  const refusing = await listen(() => {});
  const silent = await listen(() => {});
  const locked = await listen((_request, response) => response.writeHead(401).end());
  await refusing.close();
  const hanging = failingServer("hang");
  const servers = {
    silent: { url: silent.url },
    "silent-sse": { url: silent.url, type: "sse" },
    hanging: hanging.entry,
    refusing: { url: refusing.url },
    locked: { url: locked.url },
    healthy: fixture("plain", { includeTools: ["echo"] }),
  };
  return { servers, hanging, refusing };
}

test("A1: a healthy server is listed and called while those before it have yet to answer", async () => {
  const { servers } = await failingServers();
  const { url, server } = await toolyard({ servers, settings: { discovery_timeout: 600 }, settle: false });
  const connected = await client("SDK 1", `${url}/mcp`);

  expect((await connected.listTools()).tools.map(({ name }) => name)).toEqual([
    "locked__sign_in",
    "healthy__echo",
  ]);
  expect(textOf(await connected.callTool({ name: "healthy__echo", arguments: {} }))).toBe("{}");
  for (const name of ["silent", "silent-sse", "hanging"]) expect((await server(name)).state).toBe("starting");
});

test("A1: the others show why they are down, and one that comes up is listed", async () => {
  const { servers, hanging, refusing } = await failingServers();
  const { server, toolNames } = await toolyard({ servers, settings: { discovery_timeout: 2 } });
  const late = /within 2 s/;
  const reasons = {
    silent: late,
    "silent-sse": late,
    hanging: late,
    refusing: /ECONNREFUSED/,
    locked: /HTTP 401/,
  };

  for (const [name, reason] of Object.entries(reasons)) {
    const state = name === "locked" ? "sign-in needed" : "down";
    expect(await server(name)).toMatchObject({ state, error: expect.stringMatching(reason) });
  }
  const first = await until(() => hanging.starts()[0]);
  await expect.poll(() => isAlive(first)).toBe(false);

  await serveSdk1Http({ port: refusing.port });
  await expect.poll(toolNames).toContain("refusing__echo");
});

test("a server that is down after a restart stays listed from the stored catalog", async () => {
  const { entry, setBehaviour } = failingServer("well");
  const first = await toolyard({ servers: { moody: entry } });
  await first.stop();
  setBehaviour("exit");

  const { toolNames, server, call } = await toolyard({ home: first.home });

  expect(await server("moody")).toMatchObject({ state: "down" });
  expect(await toolNames()).toEqual(["moody__pid"]);
  expect(await call("moody__pid")).toMatchObject({ code: "unavailable" });
});
