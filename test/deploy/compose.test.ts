import { appendFileSync, cpSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scratch } from "../fixtures/scratch.mjs";
import { workerKeyOf } from "../support/cluster.mjs";
import { ROOT } from "../support/home.mjs";
import { run } from "../support/processes.mjs";
import { createLocalRuntime, retryingCaller, succeed, workerRights } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

test("the Compose services, with secrets that are made once, serve real calls", async () => {
  const at = scratch();
  for (const path of ["docker-compose.yml", "deploy"])
    cpSync(`${ROOT}/${path}`, at(path), { recursive: true });
  const options = { cwd: at(""), env: { PATH: process.env.PATH, COMPOSE: tool("docker-compose") } };
  expect((await run(tool("docker-compose"), ["config"], options)).stderr).toContain("run deploy/compose");
  const config = () =>
    succeed(at("deploy/compose"), ["--profile", "node", "--profile", "monitoring", "config"], options);
  const text = await config();
  expect([await config(), statSync(at(".env")).mode & 0o777]).toEqual([text, 0o600]);

  const { services } = parse(text);
  const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map(({ host_ip }) => `${name} ${host_ip}`),
  );
  expect(published).toEqual(["gateway 127.0.0.1", "grafana 127.0.0.1"]);
  expect(services.redis.command.join(" ")).toContain(workerRights());
  expect(services.redis.command.join(" ")).toContain("--appendfsync always --maxmemory-policy noeviction");
  const { TOOLYARD_SECRET_KEY, TOOLYARD_CLIENT_TOKEN } = services.gateway.environment;
  expect(JSON.stringify([services.worker, services.node])).not.toContain(TOOLYARD_SECRET_KEY);
  for (const { source, type } of Object.values(services).flatMap(({ volumes }) => volumes)) {
    if (type === "bind") expect(statSync(source).isDirectory()).toBe(true);
  }

  appendFileSync(
    at(".env"),
    `TOOLYARD_SECRET_KEY=new\nTOOLYARD_SECRET_KEY_PREVIOUS=${TOOLYARD_SECRET_KEY}\n`,
  );
  expect(parse(await config()).services.worker.environment).toMatchObject({
    TOOLYARD_WORKER_KEY: workerKeyOf("new"),
    TOOLYARD_WORKER_KEY_NEXT: "",
    TOOLYARD_WORKER_KEY_PREVIOUS: workerKeyOf(TOOLYARD_SECRET_KEY),
  });

  const withPostgres = parse(
    await succeed(at("deploy/compose"), ["--profile", "postgres", "config"], options),
  );
  const { gateway, postgres, worker } = withPostgres.services;
  const auditUrl = `postgres://toolyard:${postgres.environment.POSTGRES_PASSWORD}@postgres:5432/toolyard`;
  expect([gateway.environment.TOOLYARD_AUDIT_URL, worker.networks.audit]).toEqual([auditUrl, undefined]);

  const runtime = await createLocalRuntime({ gateway: 8090, redis: 6379 });
  const running = {};
  for (const name of ["redis", "worker", "gateway", "node"]) {
    const { command, environment: env, volumes, healthcheck, build } = services[name];
    if (build) expect(readFileSync(at(build.dockerfile), "utf8")).toContain(` AS ${build.target}\n`);
    const mounts = Object.fromEntries(
      volumes.map(({ type, source, target }) => [target, type === "bind" ? source : null]),
    );
    running[name] = await runtime.launch({ name, host: name, command, env, mounts });
    await running[name].passes(healthcheck.test.slice(1));
  }
  const call = retryingCaller(running.gateway.urlOf(8090), TOOLYARD_CLIENT_TOKEN);
  expect(await call("everything__echo", { message: "hi" })).toBe("Echo: hi");
  expect(await call("memory__read_graph")).toContain("entities");
  expect(await call("sandbox__write_file", { path: "a.txt", content: "hi" })).toContain(
    "/node/workspace/a.txt",
  );
});
