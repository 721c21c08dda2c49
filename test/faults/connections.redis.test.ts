import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { connectRedis, openRedisStore } from "@toolyard/store";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { createHome } from "../support/home.mjs";
import { start } from "../support/processes.mjs";
import { freePort, PASSWORDS, startRedis } from "../support/redis.mjs";
import { CAN_REPLICATE, startNode } from "../support/replicas.mjs";

const tryConnecting = (url) => connectRedis(url, () => {}).then((client) => client.disconnect());

test.each([
  "redis+sentinel://:sesame@127.0.0.1",
  "redis+sentinel://:ses/ame@127.0.0.1/main",
  "redis+sentinel://127.0.0.1:port/main",
  "redis+sentinel://127.0.0.1/main?password=sesame",
])("a malformed Sentinel URL is refused without being quoted: %s", async (url) => {
  await expect(tryConnecting(url)).rejects.toThrow(/^A Sentinel URL must be (?!.*ses.?ame)/);
});

describe.runIf(CAN_REPLICATE)("a connection to Redis", () => {
  test("is refused by a Cluster, a replica, and a policy that can evict", async () => {
    const clustered = await startRedis({
      settings: ["--cluster-enabled", "yes", "--cluster-port", String(await freePort())],
    });
    onTestFinished(clustered.remove);
    await expect(tryConnecting(clustered.url)).rejects.toThrow("It is a Redis Cluster");

    const redis = await startNode();
    await expect(tryConnecting((await startNode(redis.port)).url)).rejects.toThrow("It is a replica");
    await redis.use((client) => client.config("SET", "maxmemory-policy", "volatile-lru"));
    await tryConnecting(redis.workerUrl);
    await redis.use((client) => client.config("SET", "maxmemory", "1gb"));
    await expect(tryConnecting(redis.workerUrl)).rejects.toThrow("maxmemory-policy is volatile-lru");
  });

  test("that is told of no listener has not reached one on a replica either", async () => {
    const primary = await startNode();
    const replica = await startNode(primary.port);
    const store = await openRedisStore({ url: primary.url, prefix: "toolyard" }, () => {});
    onTestFinished(() => store.close());

    await replica.use(async (listener) => {
      await listener.subscribe("toolyard:calls@0");
      const first = once(listener, "message");
      expect(await store.publish("calls", "ours")).toBe(false);
      await primary.use((client) => client.publish("toolyard:calls@0", "plain"));
      expect((await first)[1]).toBe("plain");
    });
  });

  test("sends SNI over TLS, to a primary and to the sentinel that names it", async () => {
    const file = scratch();
    const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"];
    execFileSync("openssl", [...request, "-keyout", file("key"), "-out", file("cert")], { stdio: "ignore" });
    /** As at a hosted service, a client that sends no name gets no certificate. */
    async function requireSni(port) {
      const server = createServer((socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {}));
      server.addContext("localhost", { key: readFileSync(file("key")), cert: readFileSync(file("cert")) });
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close());
      return server.address().port;
    }
    const redisPort = await requireSni((await startNode()).port);
    const port = await freePort();
    const settings = [
      "resolve-hostnames yes",
      "announce-hostnames yes",
      `monitor main localhost ${redisPort} 2`,
    ];
    writeFileSync(file("sentinel"), settings.map((line) => `sentinel ${line}\n`).join(""));
    const sentinel = start("redis-server", [
      file("sentinel"),
      "--sentinel",
      "--bind",
      "127.0.0.1",
      "--port",
      String(port),
    ]);
    onTestFinished(() => sentinel.stop("SIGKILL"));
    await sentinel.printed(/\+monitor/);
    const sentinelPort = await requireSni(port);
    const home = createHome({ servers: {} });
    onTestFinished(home.remove);

    // Node reads NODE_EXTRA_CA_CERTS only as it starts, so each URL is given to a worker.
    for (const url of [
      `rediss://:${PASSWORDS.gateway}@localhost:${redisPort}`,
      `rediss+sentinel://:${PASSWORDS.gateway}@localhost:${sentinelPort}/main/1`,
    ]) {
      const env = { TOOLYARD_REDIS_URL: url, TOOLYARD_WORKER_KEY: "key", NODE_EXTRA_CA_CERTS: file("cert") };
      const worker = home.start(["worker"], { env });
      onTestFinished(() => worker.stop("SIGKILL"));
      await worker.printed(/The worker is ready/);
      expect(await worker.stop()).toBe(0);
    }
    await expect(tryConnecting(`rediss://127.0.0.1:${redisPort}`)).rejects.toThrow("handshake failure");
    await expect(tryConnecting(`redis://127.0.0.1:${port}`)).rejects.toThrow("It is a sentinel");
    await expect(tryConnecting(`redis+sentinel://127.0.0.1:${port}/other`)).rejects.toThrow(
      '"other" of the sentinels',
    );
  });
});
