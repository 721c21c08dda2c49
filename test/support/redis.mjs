import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { ROOT } from "./home.mjs";
import { start } from "./processes.mjs";

export const HAS_REDIS = process.env.TOOLYARD_TEST_REDIS !== undefined;

const READY = /Ready to accept connections/;
export const PASSWORDS = {
  gateway: "gateway-password",
  worker: "worker-password",
  sentinel: "sentinel+password",
};

/** Workers get exactly the rights that the manual gives them. */
function workerRule() {
  const [rule] = /^user toolyard-worker .*$/m.exec(
    readFileSync(join(ROOT, "docs/operate/scaling.md"), "utf8"),
  );
  return rule.replace(">PASSWORD", `>${PASSWORDS.worker}`).split(" ").slice(1);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function launchProcess(args) {
  const running = start("redis-server", [...args, "--bind", "127.0.0.1"]);
  await running.printed(READY);
  return { signal: (name) => running.child.kill(name), kill: () => running.stop("SIGKILL") };
}

async function launchContainer(args, { dir, port }) {
  const { GenericContainer, getContainerRuntimeClient, Wait } = await import("testcontainers");
  class OnLoopback extends GenericContainer {
    withPort(port) {
      this.withExposedPorts({ container: port, host: port });
      this.hostConfig.PortBindings = { [`${port}/tcp`]: [{ HostIp: "127.0.0.1", HostPort: String(port) }] };
      return this;
    }
  }
  const container = await new OnLoopback("redis:7-alpine")
    .withPort(port)
    .withUser(String(process.getuid()))
    .withBindMounts([{ source: dir, target: dir }])
    .withCommand(["redis-server", ...args])
    .withWaitStrategy(Wait.forLogMessage(READY))
    .start();
  const engine = (await getContainerRuntimeClient()).container.getById(container.getId());
  return { signal: (signal) => engine.kill({ signal }), kill: () => engine.remove({ force: true }) };
}

/** A Redis of its own, on a free port. With `fsync`, what it has acknowledged survives a kill. */
export async function startRedis({ fsync = false, settings = [] } = {}) {
  const place = { dir: mkdtempSync(join(tmpdir(), "toolyard-redis-")), port: await freePort() };
  const args = [
    ...["--port", String(place.port), "--dir", place.dir, "--save", ""],
    ...(fsync ? ["--appendonly", "yes", "--appendfsync", "always"] : []),
    ...["--requirepass", PASSWORDS.gateway, "--user", ...workerRule()],
    ...settings,
  ];
  const launch = process.env.TOOLYARD_TEST_REDIS === "container" ? launchContainer : launchProcess;
  let running = await launch(args, place);
  const redis = {
    ...place,
    url: `redis://:${PASSWORDS.gateway}@127.0.0.1:${place.port}`,
    workerUrl: `redis://toolyard-worker:${PASSWORDS.worker}@127.0.0.1:${place.port}`,
    /** Runs commands on a connection of their own. */
    async use(commands, url = redis.url) {
      // A failover closes connections, and the client then tries again.
      const client = new Redis(url).on("error", () => {});
      try {
        return await commands(client);
      } finally {
        client.disconnect();
      }
    },
    signal: (name) => running.signal(name),
    async kill() {
      await running?.kill();
      running = undefined;
    },
    async start() {
      running = await launch(args, place);
    },
    async remove() {
      await redis.kill();
      rmSync(place.dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return redis;
}
