// Prints what each mechanism adds to a start, as medians. Run it after a build.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MECHANISMS } from "../support/sandbox.mjs";
import { buildConfine, CONFINE } from "./set-up.mjs";

const STARTS = 101;

function medianMs({ command, args, env, cwd }) {
  const times = Array.from({ length: STARTS }, () => {
    const began = performance.now();
    const { status, stderr } = spawnSync(command, args, { env, cwd });
    if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
    return performance.now() - began;
  });
  return times.sort((one, other) => one - other)[Math.floor(STARTS / 2)].toFixed(0);
}

await buildConfine();
const home = mkdtempSync(join(tmpdir(), "toolyard-"));
const env = { HOME: home, PATH: process.env.PATH };
const launch = { command: "true", args: [], env, cwd: home };
const dataDir = join(home, ".local/share/toolyard");
console.log(`no sandbox: ${medianMs(launch)} ms`);
console.log(`Node alone: ${medianMs({ ...launch, command: process.execPath, args: ["-e", "0"] })} ms`);
for (const system of MECHANISMS) {
  for (const isWorker of [false, true]) {
    const options = {
      ownFolders: [],
      ownFiles: [],
      dataDir,
      workspace: join(dataDir, "workspace"),
      isWorker,
      env,
    };
    const request = JSON.stringify({ options, launch, server: { name: "true", hiddenFiles: [] } });
    const stdio = ["ignore", "inherit", "inherit", "pipe"];
    const { output } = spawnSync(process.execPath, [CONFINE, request], { env: system.env, cwd: home, stdio });
    const place = isWorker ? "on a worker" : "embedded";
    console.log(`${system.mechanism}, ${place}: ${medianMs(JSON.parse(output[3]).launch)} ms`);
  }
}
rmSync(home, { recursive: true });
