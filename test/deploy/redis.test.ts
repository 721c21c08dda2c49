import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { createSealer, deriveKey } from "@toolyard/store";
import { expect, onTestFinished } from "vitest";
import { cluster, redisTest } from "../e2e/cluster-harness.ts";
import { ADMIN_TOKEN, CLIENT_TOKEN, fixture, home, openWire, textOf, until } from "../e2e/harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { apiClient } from "../support/api-client.mjs";
import { SECRET_KEY, startWorker, WORKER_KEY } from "../support/cluster.mjs";
import { startGateway, TOKENS } from "../support/embedded.mjs";
import { freePort, PASSWORDS, startRedis } from "../support/redis.mjs";

const servers = { s: fixture("plain") };
const ONE_EACH = { gateways: 1, workers: 1 };
const failure = (reason) => ({ code: 1, stderr: expect.stringContaining(reason) });

async function homeWithRedis() {
  const user = home({ servers });
  user.redis = await startRedis();
  return user;
}

async function lasting(starting) {
  const running = await starting;
  onTestFinished(() => running.stop());
  return running;
}

redisTest("a missing or different key, or a newer format, stops start-up and says what to do", async () => {
  const { home, redis } = await cluster({ servers }, { gateways: 1, workers: 0 });
  const serve = (env) => home.run(["serve", "--port", "0", "--redis", redis.url], { env });
  const work = (env) => home.run(["worker", "--redis", redis.workerUrl], { env });

  expect(
    await Promise.all([
      serve(),
      serve({ TOOLYARD_SECRET_KEY: "another" }),
      work(),
      work({ TOOLYARD_WORKER_KEY: "another" }),
    ]),
  ).toMatchObject([
    failure("needs the same TOOLYARD_SECRET_KEY"),
    failure("not the key that this Redis was written with"),
    failure("needs TOOLYARD_WORKER_KEY"),
    failure("does not go with the gateways' secret key"),
  ]);
  expect(await redis.use((client) => client.set("toolyard.format", "3", "GET"))).toBe("2");
  expect(
    await Promise.all([
      serve({ TOOLYARD_SECRET_KEY: SECRET_KEY }),
      work({ TOOLYARD_WORKER_KEY: WORKER_KEY }),
    ]),
  ).toMatchObject([failure("newer Toolyard"), failure("newer Toolyard")]);
});

redisTest("a Redis that cannot be used is explained without its password", async () => {
  const user = await homeWithRedis();
  const env = { TOOLYARD_SECRET_KEY: SECRET_KEY };
  const reasons = {
    [`redis://:hunter2@127.0.0.1:${user.redis.port}`]: "WRONGPASS",
    [`redis://:hunter2@127.0.0.1:${await freePort()}`]: "ECONNREFUSED",
    [`redis://:hunter2/x@127.0.0.1:${user.redis.port}`]: "write / as %2F",
    [`127.0.0.1:${user.redis.port}`]: "must be redis://",
  };

  for (const [url, reason] of Object.entries(reasons)) {
    const ended = await user.run(["serve", "--port", "0", "--redis", url], { env });
    expect(ended).toMatchObject(failure(reason));
    expect(ended.stderr).not.toContain("hunter2");
  }
});

redisTest(
  "a worker derives its key from the secret key and warns, and one with a wrong key stops when a gateway comes",
  async () => {
    const user = await homeWithRedis();
    const printed = await user.run(["worker", "key"], { env: { TOOLYARD_SECRET_KEY: SECRET_KEY } });
    const trusting = await lasting(
      startWorker(user, [], { TOOLYARD_WORKER_KEY: "", TOOLYARD_SECRET_KEY: SECRET_KEY }),
    );
    const wrong = await lasting(startWorker(user, [], { TOOLYARD_WORKER_KEY: "another" }));

    const { call } = await cluster({ home: user }, { gateways: 1, workers: 0 });

    expect(printed.stdout).toBe(`${WORKER_KEY}\n`);
    expect(trusting.stderr).toContain("Give it only TOOLYARD_WORKER_KEY");
    expect(await wrong.exited).toBe(1);
    expect(JSON.stringify(await call("s__surroundings"))).toMatch(/^(?!.*TOOLYARD).*HOME/);
  },
);

redisTest("nothing secret passes through Redis in the clear, and nothing large is published", async () => {
  const running = await cluster({ servers: {} }, ONE_EACH);
  const commands = [];
  const monitor = await running.redis.use((client) => client.monitor());
  onTestFinished(() => monitor.disconnect());
  monitor.on("monitor", (_time, args) => commands.push(args));
  const jobs = jobsAt(running);

  await running.api("POST", "/servers", {
    name: "s",
    definition: fixture("plain", { env: { KEY: "sesame" } }),
  });
  expect(textOf(await running.call("s__surroundings"))).toContain("sesame");
  // The smaller travels under an expiring key, and the larger in pieces.
  for (const count of [20_000, 100_000]) {
    const large = { words: "sesame".repeat(count) };
    expect(textOf(await running.call("s__echo", large))).toHaveLength(6 * count + 12);
    await jobs.ended(await jobs.submit("s__echo", large));
  }
  await running.redis.use((client) => client.echo("last"));
  await until(() => commands.some(([, word]) => word === "last"));

  expect(commands.join()).not.toMatch(
    new RegExp(["sesame", ADMIN_TOKEN, CLIENT_TOKEN, SECRET_KEY, WORKER_KEY].join("|")),
  );
  const published = commands.filter(([name]) => name === "PUBLISH").map(([, , message]) => message.length);
  expect(published).not.toEqual([]);
  expect(Math.max(...published)).toBeLessThan(64 * 1024);
  expect(commands).toContainEqual([
    "set",
    expect.stringContaining("work:parcel:"),
    expect.any(String),
    "PX",
    "60000",
  ]);
});

redisTest("the workers' user can reach nothing of the gateways'", async () => {
  const running = await cluster({ servers }, ONE_EACH);
  await openWire("legacy", `${running.url}/mcp`);
  await jobsAt(running).submit("s__echo");
  const keys = (await running.redis.use((client) => client.keys("toolyard:*"))).filter(
    (key) => !key.startsWith("toolyard:work:"),
  );
  const attempts = [
    ...keys.flatMap((key) => [
      ["get", key],
      ["del", key],
      ["eval", `return redis.call("get", "${key}")`, 0],
    ]),
    ["set", "toolyard.format", "9"],
    ["keys", "*"],
    ["scan", "0"],
    ["pubsub", "channels"],
    ["publish", "toolyard:sessions@0", ""],
    ["psubscribe", "*"],
    ["flushall"],
    ["config", "get", "*"],
  ];

  expect(keys.join()).toMatch(/^(?=.*session:)(?=.*records:jobs)/);
  await running.redis.use(async (worker) => {
    for (const attempt of attempts)
      await expect(worker.call(...attempt), attempt.join(" ")).rejects.toThrow(
        /NOPERM|can't access|no permissions/i,
      );
  }, running.redis.workerUrl);
});

redisTest(
  "servers added through the API are stored for every gateway, and the file is left alone",
  async () => {
    const running = await cluster({ servers });
    const [a, b] = running.gateways;
    const file = readFileSync(running.home.serversFile, "utf8");

    await a.api("POST", "/servers", { name: "added", definition: fixture("plain") });

    expect(textOf(await b.call("added__echo"))).toBe("{}");
    expect(textOf(await (await running.addGateway()).call("added__echo"))).toBe("{}");
    expect((await b.api("DELETE", "/servers/s")).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining("read-only"),
    });
    await b.api("DELETE", "/servers/added");
    expect(await a.call("added__echo")).toMatchObject({ code: "not_found" });
    expect(readFileSync(running.home.serversFile, "utf8")).toBe(file);
  },
);

redisTest(
  "Toolyards with another prefix or database share a Redis over TLS, and see nothing of each other",
  async () => {
    const port = await freePort();
    const [user, { dir }] = [home({ servers }), home()];
    const [key, certificate] = [join(dir, "key.pem"), join(dir, "certificate.pem")];
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, ...subject],
      { stdio: "ignore" },
    );
    user.redis = await startRedis();
    // TLS ends at a proxy, as at most hosted Redis services, so the test needs no Redis that was built with it.
    const proxy = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (socket) => {
      pipeline(socket, connect(user.redis.port, "127.0.0.1"), socket, () => {});
    }).listen(port, "127.0.0.1");
    onTestFinished(() => void proxy.close());
    const url = `rediss://:${PASSWORDS.gateway}@127.0.0.1:${port}`;
    const untrusting = { ...TOKENS, TOOLYARD_SECRET_KEY: SECRET_KEY, TOOLYARD_REDIS_URL: url };
    const env = { ...untrusting, NODE_EXTRA_CA_CERTS: certificate };
    await lasting(startWorker(user, ["--redis-prefix", "blue"], env));
    const variants = [["--redis-prefix", "blue"], [], ["--redis-prefix", "blue", "--redis", `${url}/1`]];
    const gateways = await Promise.all(variants.map((args) => lasting(startGateway(user, args, env))));

    const replies = await Promise.all(gateways.map((gateway) => apiClient(gateway.url).call("s__echo")));

    const alone = { detail: expect.stringContaining("No worker") };
    expect(replies).toMatchObject([{ content: [{ text: "{}" }] }, alone, alone]);
    expect(await user.run(["serve", "--port", "0"], { env: untrusting })).toMatchObject(
      failure("certificate"),
    );
  },
);

redisTest("a worker learns no session's id, and what it garbles costs a gateway nothing", async () => {
  const running = await cluster({ servers: { s: fixture("plain", { isolation: "session" }) } }, ONE_EACH);
  const sealer = createSealer(deriveKey(WORKER_KEY, "work"));
  const channelOf = (name) => name.slice("toolyard:".length, -"@0".length);
  const overheard = [];
  const wire = await openWire("legacy", `${running.url}/mcp`);
  const names = await running.redis.use((client) => client.pubsub("CHANNELS", "toolyard:work:*"));
  await running.redis.use(async (listener) => {
    listener.on("message", (name, sealed) => overheard.push(sealer.open(sealed, channelOf(name))));
    await listener.subscribe(...names);
    await wire.call("s__echo");
    await wire.end();
    await until(() => overheard.join().includes('"release"'));
  }, running.redis.workerUrl);
  const odd = { toString: 0 };
  const garbled = [
    null,
    [],
    { type: "request", id: "x", address: "none", from: odd },
    { type: "ping", from: odd, ids: 1 },
  ];

  await running.redis.use(async (sender) => {
    for (const name of names.filter((name) => /desk|gateways/.test(name))) {
      for (const frame of garbled)
        await sender.publish(name, sealer.seal(JSON.stringify(frame), channelOf(name)));
    }
  }, running.redis.workerUrl);

  expect(textOf(await running.call("s__echo"))).toBe("{}");
  expect(running.log()).not.toContain("TypeError");
  expect(overheard.join()).toContain('"affinity"');
  expect(overheard.join()).not.toContain(wire.headers["mcp-session-id"]);
});
