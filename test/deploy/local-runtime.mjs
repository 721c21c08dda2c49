import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { apiClient, textOf } from "../support/api-client.mjs";
import { ROOT, TOOLYARD } from "../support/home.mjs";
import { run, start, until } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";

/** Resolves with what the command printed, once it has succeeded. */
export async function succeed(command, args, options) {
  const { code, stdout, stderr } = await run(command, args, options);
  expect(code, `${command} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

export function background(command, args, options) {
  const running = start(command, args, options);
  onTestFinished(() => running.stop("SIGKILL"));
  return running;
}

/** Calls a tool until its server is there, and resolves with the result's text. */
export function retryingCaller(url, token) {
  const attempt = async (name, args) => {
    const result = await apiClient(url).call(name, args, { token });
    return result.content && textOf(result);
  };
  return (name, args) => until(() => attempt(name, args), name, 90_000);
}

/** The variables that the image sets. */
function imageEnv() {
  const [, line] = /^ENV (.*)$/m.exec(readFileSync(join(ROOT, "deploy/Dockerfile"), "utf8"));
  return Object.fromEntries(line.split(" ").map((pair) => pair.split("=")));
}

/** Writes files as the kubelet does a ConfigMap's: in a new folder, to which one link is then swapped. */
export function writeConfigMap(folder, files) {
  const version = `..${Date.now()}`;
  mkdirSync(join(folder, version), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, version, name), text);
  const isFirst = !readdirSync(folder).includes("..data");
  symlinkSync(version, join(folder, "..data_tmp"));
  renameSync(join(folder, "..data_tmp"), join(folder, "..data"));
  for (const name of isFirst ? Object.keys(files) : []) symlinkSync(`..data/${name}`, join(folder, name));
}

/**
 * Stands in for a container runtime. It runs a manifest's commands and environment as local processes,
 * changing only their addresses, ports and mounted paths. `services` are host names, with their ports.
 */
export async function createLocalRuntime(services) {
  const at = scratch();
  const addresses = new Map();
  for (const [host, port] of Object.entries(services)) addresses.set(`${host}:${port}`, await freePort());

  /** `mounts` gives a local folder for each mounted path, or null for an empty one. */
  async function launch({ name, host, command, env, mounts }) {
    const ports = {};
    for (const port of [6379, 8090, 9090])
      ports[port] = addresses.get(`${host}:${port}`) ?? (await freePort());
    const folders = Object.entries(mounts).map(([path, folder]) => [path, folder ?? at(name + path)]);
    for (const [, folder] of folders) mkdirSync(folder, { recursive: true });

    function localise(text) {
      const [path, folder] =
        folders.find(([mounted]) => text === mounted || text.startsWith(`${mounted}/`)) ?? [];
      if (path) return text.replace(path, folder);
      if (text === "0.0.0.0") return "127.0.0.1";
      if (/^\d+$/.test(text)) return String(ports[text] ?? text);
      return text.replace(/([\w.-]+):(\d{4})\b/, (address, to, port) => {
        const local = to === "127.0.0.1" ? ports[port] : addresses.get(address);
        return local ? `127.0.0.1:${local}` : address;
      });
    }

    const isRedis = command[0] === "redis-server";
    const given = { ...(!isRedis && imageEnv()), ...env };
    const local = Object.fromEntries(Object.entries(given).map(([key, value]) => [key, localise(value)]));
    // The root is read-only, so whatever is written must be under a mount.
    if (!isRedis) expect(local.TOOLYARD_DATA_DIR, name).not.toBe(given.TOOLYARD_DATA_DIR);
    // From the checkout, npx finds the reference servers with no download.
    const options = { cwd: ROOT, env: { ...local, HOME: at(name), PATH: process.env.PATH } };
    const args = command.map(localise);
    const running = isRedis
      ? background(args[0], [...args.slice(1), "--bind", "127.0.0.1"], options)
      : background(process.execPath, [TOOLYARD, ...args], options);
    const check = (passes) =>
      until(
        () => {
          if (running.hasExited) throw new Error(`${name} exited:\n${running.stdout}${running.stderr}`);
          return passes().catch(() => false);
        },
        `${name} to be healthy`,
        90_000,
      );
    return Object.assign(running, {
      env: given,
      urlOf: (port) => `http://127.0.0.1:${ports[port]}`,
      passes: ([probe, ...words]) =>
        check(async () => (await run(probe, words.map(localise), options)).code === 0),
      answers: (port, path) => check(async () => (await fetch(running.urlOf(port) + path)).ok),
    });
  }
  return { at, launch };
}

/** The rights that the manual gives a worker in Redis. */
export function workerRights() {
  return /^user toolyard-worker on >PASSWORD (.*)$/m.exec(
    readFileSync(join(ROOT, "docs/operate/scaling.md"), "utf8"),
  )[1];
}
