import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { start, until } from "./processes.mjs";
import { freePort, PASSWORDS, startRedis } from "./redis.mjs";

/** Redis servers in containers cannot reach each other on the loopback address. */
export const CAN_REPLICATE = ![undefined, "container"].includes(process.env.TOOLYARD_TEST_REDIS);

/** A Redis that lasts for the test. With a port, it resolves once it is a replica of the Redis there. */
export async function startNode(primaryPort) {
  const settings = ["--masterauth", PASSWORDS.gateway, "--repl-diskless-sync-delay", "0"];
  if (primaryPort) settings.push("--replicaof", "127.0.0.1", String(primaryPort));
  const redis = await startRedis({ settings });
  onTestFinished(redis.remove);
  const isLinked = async () => (await redis.use((client) => client.info())).includes("master_link_status:up");
  if (primaryPort) await until(isLinked, "the replica's first copy");
  return redis;
}

/** A TCP proxy. New connections go to its `target`, and `hold` stops what the target sends on the open ones. */
export async function startProxy(target) {
  const links = [];
  const server = createServer((socket) => {
    const onward = connect(proxy.target, "127.0.0.1");
    links.push(onward);
    socket.on("error", () => {}).on("close", () => onward.destroy());
    onward.on("error", () => {}).on("close", () => socket.destroy());
    socket.setNoDelay().pipe(onward.setNoDelay()).pipe(socket);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const link of links) link.destroy();
  });
  const { port } = server.address();
  const proxy = {
    target,
    port,
    url: `redis://:${PASSWORDS.gateway}@127.0.0.1:${port}`,
    workerUrl: `redis://toolyard-worker:${PASSWORDS.worker}@127.0.0.1:${port}`,
    hold() {
      for (const link of links) link.unpipe().pause();
    },
    remove() {},
  };
  return proxy;
}

/** Three sentinels with a password, which monitor the primary as "main". It resolves once they could fail over. */
export async function startSentinels(primary) {
  const file = scratch();
  const ports = [];
  const processes = [];
  for (const name of ["a", "b", "c"]) {
    const port = await freePort();
    const settings = [
      `port ${port}`,
      "bind 127.0.0.1",
      `requirepass ${PASSWORDS.sentinel}`,
      `sentinel monitor main 127.0.0.1 ${primary.port} 2`,
      `sentinel auth-pass main ${PASSWORDS.gateway}`,
      "sentinel down-after-milliseconds main 2000",
      "sentinel failover-timeout main 2000",
    ];
    writeFileSync(file(name), settings.join("\n"));
    const running = start("redis-server", [file(name), "--sentinel"]);
    onTestFinished(() => running.stop("SIGKILL"));
    ports.push(port);
    processes.push(running);
  }
  await Promise.all(processes.flatMap(({ printed }) => [/\+slave/, /(\+sentinel .*){2}/s].map(printed)));
  const hosts = ports.map((port) => `127.0.0.1:${port}`).join(",");
  const urlOf = (user) => `redis+sentinel://${user}@${hosts}/main?sentinel_password=${PASSWORDS.sentinel}`;
  return {
    url: urlOf(`:${PASSWORDS.gateway}`),
    workerUrl: urlOf(`toolyard-worker:${PASSWORDS.worker}`),
    use: (commands) =>
      primary.use(commands, `redis://:${encodeURIComponent(PASSWORDS.sentinel)}@127.0.0.1:${ports[0]}`),
    remove() {},
  };
}
