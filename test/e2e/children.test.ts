import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { loopbackCertificate } from "../support/certificate.mjs";
import { ROOT } from "../support/home.mjs";
import { fixture, home, MODE, textOf, toolyard } from "./harness.ts";
import { member, OPEN } from "./team-harness.ts";

const processInfoOf = async ({ call }, server) => JSON.parse(textOf(await call(`${server}__surroundings`)));

test("P4: arguments arrive unchanged, with no shell", async () => {
  const mark = scratch()("mark");
  const args = [
    ...[
      "D:\\",
      "C:\\My Files\\a",
      "\\\\host\\share\\",
      "",
      " ",
      "two words",
      '"quoted"',
      "it's",
      "line\nbreak",
    ],
    ...["*", "~", "%PATH%", "a^b", "a&b|c", "$lower", "costs $5", "--flag=é😀"],
    ...[`; touch ${mark}`, `$(touch ${mark})`, `\`touch ${mark}\``, `> ${mark}`],
  ];
  const running = await toolyard({ servers: { plain: fixture("plain", { args }) } });

  expect((await processInfoOf(running, "plain")).args).toEqual(args);
  expect(existsSync(mark)).toBe(false);
});

test("P4: a shim is found on the server's PATH, or by a path with spaces in it", async () => {
  const folder = scratch()("My Tools");
  const shim = join(folder, "launch");
  mkdirSync(folder);
  writeFileSync(shim, `#!/bin/sh\nexec "${process.execPath}" "${fixture("plain").args[0]}" "$@"\n`);
  chmodSync(shim, 0o755);
  const args = ["C:\\My Files\\a"];
  const running = await toolyard({
    servers: {
      named: { command: "launch", args, env: { PATH: folder + delimiter + process.env.PATH } },
      spaced: { command: shim, args, cwd: folder },
    },
  });

  expect(await processInfoOf(running, "named")).toMatchObject({ args });
  expect(await processInfoOf(running, "spaced")).toMatchObject({ args, cwd: realpathSync(folder) });
});

test("a child inherits what describes the machine and no secret, and gets its own env on top", async () => {
  const inherited = {
    LOGNAME: "ada",
    SHELL: "/bin/sh",
    TERM: "dumb",
    USER: "ada",
    LANG: "de_DE.UTF-8",
    TZ: "Europe/Berlin",
    TMPDIR: "/var/tmp",
  };
  const running = await toolyard({
    env: { ...inherited, CLOUD_KEY: "not for children", WANTED: "asked for", MCP_TIMEOUT: "30" },
    servers: { plain: fixture("plain", { env: { PORT: 8080, TERM: "xterm", GIVEN: `\${WANTED}` } }) },
  });

  expect((await processInfoOf(running, "plain")).env).toEqual({
    ...inherited,
    // On a worker, each server has a home folder of its own.
    HOME: MODE === "redis" ? join(running.home.dir, ".cache/toolyard/homes/plain") : running.home.dir,
    PATH: process.env.PATH,
    PORT: "8080",
    TERM: "xterm",
    GIVEN: "asked for",
  });
});

test("a child gets the proxy and can read the company's certificate, and a member sees no password", async () => {
  const user = home({ settings: OPEN });
  const { file } = loopbackCertificate(dirname(user.serversFile));
  const company = {
    HTTPS_PROXY: "http://ada:proxy-password@127.0.0.1:9",
    NO_PROXY: ".corp.example",
    NODE_EXTRA_CA_CERTS: file,
    REQUESTS_CA_BUNDLE: file,
  };
  const script = 'grep -q "BEGIN CERTIFICATE" "$NODE_EXTRA_CA_CERTS" && exec "$0" "$@"';
  const { command, args } = fixture("plain");
  const checking = { command: "sh", args: ["-c", script.replaceAll("$", "${$}"), command, ...args] };
  user.writeServers({ usual: checking, narrowed: { ...checking, sandbox: { read: [ROOT] } } });
  Object.assign(user.env, company);
  const running = await toolyard({ home: user });
  const bob = await member(running, "bob");

  for (const name of ["usual", "narrowed"]) {
    expect((await processInfoOf(running, name)).env).toMatchObject(company);
    expect((await processInfoOf(bob, name)).env.HTTPS_PROXY).toMatch(/^http:\/\/ada:\*+@127/);
  }
});

test("P2: a server works despite banners and stray JSON on stdout, and megabytes on stderr", async () => {
  const { call, server } = await toolyard({
    servers: {
      fresh: fixture("noisy", { args: ["4"] }),
      shared: fixture("noisy", { args: ["4"], isolation: "shared" }),
    },
  });

  for (const name of ["fresh", "shared", "shared"]) {
    expect(await server(name)).toMatchObject({ state: "ready", tools: 1 });
    expect(textOf(await call(`${name}__say`, { words: "hello" }))).toMatch(/^\d+$/);
  }
});
