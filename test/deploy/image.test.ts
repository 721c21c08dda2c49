import { cpSync, readFileSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { toolyard } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { ADMIN_TOKEN, apiClient } from "../support/api-client.mjs";
import { WORKER_KEY } from "../support/cluster.mjs";
import { ROOT } from "../support/home.mjs";
import { start } from "../support/processes.mjs";
import { retryingCaller, succeed } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

const AUTHORITIES = "/usr/local/share/authorities.pem";

/** As the official base is: Debian, with Node and npm under /usr/local. The Node is the one that runs this. */
async function fillBase(root) {
  const slim = ["doc", "locale", "man", "info"].map(
    (folder) => `--dpkgopt=path-exclude=/usr/share/${folder}/*`,
  );
  await succeed("mmdebstrap", ["--quiet", "--variant=minbase", ...slim, "bookworm", root]);
  const node = realpathSync(process.execPath);
  const libraries = (await succeed("ldd", [node]))
    .match(/(?<==> )\/\S+/g)
    .filter((path) => !/^\/(usr\/)?lib/.test(path));
  const local = (path) => join(root, "usr/local", path);
  cpSync(node, local("bin/node"));
  for (const library of libraries) cpSync(realpathSync(library), local(`lib/${basename(library)}`));
  cpSync(join(dirname(node), "../lib/node_modules/npm"), local("lib/node_modules/npm"), {
    recursive: true,
    verbatimSymlinks: true,
  });
  for (const name of ["npm", "npx"])
    symlinkSync(`../lib/node_modules/npm/bin/${name}-cli.js`, local(`bin/${name}`));
  cpSync("/etc/ssl/certs/ca-certificates.crt", join(root, AUTHORITIES));
}

test("buildah builds the Dockerfile on a local base, and the result answers a tool call as a user", async () => {
  const at = scratch();
  // vfs works anywhere, and takes three times as long.
  const driver = readFileSync("/proc/filesystems", "utf8").includes("overlay")
    ? ["overlay", "--storage-opt", "overlay.skip_mount_home=true"]
    : ["vfs"];
  const storage = ["--root", at("storage"), "--runroot", at("run"), "--storage-driver", ...driver];
  const options = { cwd: ROOT, env: { ...process.env, BUILDAH_ISOLATION: "chroot" } };
  const buildah = async (...args) => (await succeed("buildah", [...storage, ...args], options)).trim();
  onTestFinished(() => buildah("rm", "--all"));
  async function imageOf(name, fill) {
    const container = await buildah("from", "scratch");
    await fill(await buildah("mount", container));
    await buildah(
      "config",
      "--env",
      `NODE_EXTRA_CA_CERTS=${AUTHORITIES}`,
      "--env",
      "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
      container,
    );
    await buildah("commit", "--rm", "--disable-compression", container, name);
  }
  await imageOf("localhost/base", fillBase);
  await imageOf("localhost/uv", (root) => {
    for (const name of ["uv", "uvx"]) cpSync(tool(name), join(root, name));
  });

  const bases = [
    "--build-arg",
    "BASE=localhost/base",
    "--build-arg",
    "UV_IMAGE=localhost/uv",
    "--pull-never",
  ];
  const containers = {};
  for (const target of ["gateway", "worker", "node"]) {
    await buildah(
      "build",
      "--layers",
      ...bases,
      "--file",
      "deploy/Dockerfile",
      "--target",
      target,
      "--tag",
      target,
      ".",
    );
    const { config } = JSON.parse(await buildah("inspect", "--type", "image", target)).OCIv1;
    containers[target] = {
      name: await buildah("from", "--pull-never", target),
      command: [...config.Entrypoint, ...config.Cmd],
    };
  }

  /** Runs an image's own entry point and command, on loopback, until it prints `ready`. */
  async function serve(target, env, ready, flags = []) {
    const { name, command } = containers[target];
    const variables = Object.entries({ TOOLYARD_HOST: "127.0.0.1", ...env }).flatMap((pair) => [
      "--env",
      pair.join("="),
    ]);
    // buildah passes no signal on, so the container says which process to stop.
    const announced = ["sh", "-c", 'echo "pid $$" && exec "$@"', "sh", ...command];
    const running = start(
      "buildah",
      [...storage, "run", ...flags, ...variables, name, "--", ...announced],
      options,
    );
    const [, pid] = await running.printed(/^pid (\d+)$/m);
    onTestFinished(async () => {
      if (!running.hasExited) process.kill(Number(pid));
      expect(await running.exited, `${target} stops cleanly on SIGTERM`).toBe(0);
    });
    return Object.assign(await running.printed(ready), { pid: Number(pid) });
  }
  const token = "token-for-the-image";
  const [, url] = await serve(
    "gateway",
    { TOOLYARD_PORT: 0, TOOLYARD_TOKEN: token },
    /listening on (http:\S+)\/mcp/,
  );
  const call = retryingCaller(url, token);
  const path = "/var/lib/toolyard/workspace/note.txt";
  await call("filesystem__write_file", { path, content: "hi" });
  expect(statSync(join(await buildah("mount", containers.gateway.name), path)).uid).toBe(10_001);

  const added = (await apiClient(url).api("POST", "/nodes", { id: "box" }, { token })).body;
  await serve(
    "node",
    {
      TOOLYARD_HUB_URL: url,
      TOOLYARD_HUB_NODE_ID: "box",
      TOOLYARD_HUB_TOKEN: added.token,
    },
    /connected to the hub as/,
  );
  await call("box__write_file", { path: "a.txt", content: "needle" });
  expect(await call("box__grep", { pattern: "needle" })).toContain("a.txt");

  const tools = "id -u && npx --version && uvx --version && git --version && toolyard worker --help";
  expect(await buildah("run", containers.worker.name, "--", "sh", "-c", tools)).toMatch(
    /^10001\n\d.*\nuvx .*\ngit version/,
  );
  expect(containers.worker.command).toEqual(["tini", "--", "toolyard", "worker"]);

  // The worker runs as the chart runs it: with no capability, and with namespaces forbidden.
  const nosy = { command: "node", args: ["/opt/fixtures/nosy.mjs"] };
  const cluster = await toolyard({
    mode: "redis",
    servers: { nosy, lifted: { ...nosy, sandbox: false } },
    settle: false,
    cluster: { gateways: 1, workers: 0 },
  });
  const worker = await serve(
    "worker",
    {
      TOOLYARD_REDIS_URL: cluster.redis.workerUrl,
      TOOLYARD_WORKER_KEY: WORKER_KEY,
      NODE_OPTIONS: "--import=file:///opt/toolyard/forbid.mjs?namespaces",
    },
    /The worker is ready/,
    [
      ...["--cap-drop", "ALL", "--volume", `${ROOT}/test/fixtures:/opt/fixtures:ro`],
      ...["--volume", `${ROOT}/test/support/forbid.mjs:/opt/toolyard/forbid.mjs:ro`],
    ],
  );
  const attempt = async (server, action, ...args) =>
    JSON.parse(await retryingCaller(cluster.url, ADMIN_TOKEN)(`${server}__attempt`, { action, args }));
  const environ = `/proc/${worker.pid}/environ`;
  expect(await attempt("lifted", "read", environ)).toContain(WORKER_KEY);
  expect(await attempt("nosy", "read", environ)).toBe("refused: EACCES");
  expect(await attempt("nosy", "signal", worker.pid)).toBe("refused: EPERM");
  expect(await attempt("nosy", "write", "/home/toolyard/.npmrc")).toBe("refused: EACCES");
  const usual = "npx --version && uvx --version && touch ~/new /tmp/new /var/lib/toolyard/workspace/new";
  expect(await attempt("nosy", "run", "sh", "-c", usual)).toMatch(/^\d.*\nuvx /);
});
