import { createSocket } from "node:dgram";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { HAS_LANDLOCK, WITHOUT_NAMESPACES } from "../support/sandbox.mjs";
import { attemptsOf, DATA, FIXTURES, machine, NOSY, REFUSED, SECRET_FILES } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

const narrowed = ({ read = [], write = [], network = true }) => ({
  rules: { read: [FIXTURES, ...read], write, network },
});

async function listeners(path) {
  const [tcp, unix] = [createServer().listen(0, "127.0.0.1"), createServer().listen(path)];
  const udp = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => [tcp, unix, udp].forEach((one) => void one.close()));
  await Promise.all([tcp, unix, udp].map((one) => once(one, "listening")));
  const datagrams = [];
  udp.on("message", (message) => datagrams.push(String(message)));
  return { tcp: tcp.address().port, udp: udp.address().port, datagrams };
}

describe.each(SYSTEMS)("with $mechanism, as $user", (system) => {
  test("a narrowed server has its folders and the system's, and nothing else", async () => {
    const { at, nosy } = machine(system, { files: { "out/old": "old", "private/key": "key" } });
    const attempt = await nosy(narrowed({ read: [at("home/docs")], write: [at("out")] }));
    expect(await attempt("read", at("home/docs/note"))).toBe("note");
    expect(await attempt("run", "sh", "-c", "echo hi > /dev/null && cat /etc/passwd")).toContain("root");
    for (const path of [at("out/new"), "$TMP/new", "~/new"])
      expect(await attempt("write", path), path).toBe("done");
    for (const path of [at("home/docs/new"), at("private/key"), at(`${DATA}/workspace/new`)]) {
      expect(await attempt("write", path), path).toEqual(REFUSED);
    }
    expect(await attempt("read", at("private/key"))).toEqual(REFUSED);
    expect(await attempt("list", at("private"))).toEqual(REFUSED);
  });

  test("listing a folder does not open the secrets in it, but the workspace can be listed", async () => {
    const { at, nosy } = machine(system, { files: { [`${DATA}/workspace/in/file`]: "shared" } });
    const attempt = await nosy(narrowed({ read: [at("."), at(DATA)], write: [at(`${DATA}/workspace/in`)] }));
    for (const path of SECRET_FILES.map(at)) expect(await attempt("read", path), path).toEqual(REFUSED);
    expect(await attempt("write", at(`${DATA}/workspace/in/file`))).toBe("done");
    expect(await attempt("write", at(`${DATA}/workspace/new`))).toEqual(REFUSED);
  });

  test("a link that a server left in its folder does not widen the next start", async () => {
    const { at, nosy } = machine(system, { files: { "out/old": "", "private/key": "key" } });
    symlinkSync(at("private"), at("out/inner"));
    const attempt = await nosy(narrowed({ read: [at("out/inner")], write: [at("out")] }));
    expect(await attempt("read", at("private/key"))).toEqual(REFUSED);
  });

  test("without the network, neither TCP, UDP nor an unlisted socket gets out", async () => {
    const { at, nosy } = machine(system);
    const { tcp, udp, datagrams } = await listeners(at("engine.sock"));
    chownTo(at("."), system);
    const offline = await nosy(narrowed({ network: false }));
    expect(await offline("tcp", tcp)).toEqual(REFUSED);
    expect(await offline("unix", at("engine.sock"))).toEqual(REFUSED);
    await offline("udp", udp);
    await offline("udp", udp);
    const online = await nosy(narrowed({}));
    expect(await online("tcp", tcp)).toBe("done");
    expect(await online("udp", udp)).toBe("done");
    await expect.poll(() => datagrams).toEqual(["hello"]);
  });
});

test.runIf(HAS_LANDLOCK)(
  "with an old Landlock, a filter refuses signals, truncation and sockets",
  async () => {
    const { at, confine, spawn } = machine({ env: WITHOUT_NAMESPACES, ids: {} });
    const { tcp } = await listeners(at("engine.sock"));
    const older = spawn("sleep", ["120"]);
    const { launch } = await confine(NOSY, narrowed({ network: false }));
    const plan = { ...JSON.parse(launch.env.TOOLYARD_SANDBOX_PLAN), mechanism: { kind: "landlock", abi: 2 } };
    const env = { ...launch.env, TOOLYARD_SANDBOX_PLAN: JSON.stringify(plan) };
    const attempt = attemptsOf(spawn(launch.command, launch.args, { env }));
    for (const pid of [older.pid, -older.pid]) expect(await attempt("signal", pid)).toBe("refused: EPERM");
    expect(await attempt("signal", await attempt("pid"))).toBe("done");
    expect(await attempt("run", "sh", "-c", "sleep 120 & kill $!; wait $!; echo $?")).toBe("143\n");
    const truncate = 'truncate($ARGV[0], 0) or print "refused"';
    expect(await attempt("run", "perl", "-e", truncate, at(`${DATA}/secret.key`))).toBe("refused");
    expect(await attempt("tcp", tcp)).toEqual(REFUSED);
    expect(await attempt("unix", at("engine.sock"))).toEqual(REFUSED);
  },
);
