import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DATA, machine } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

const PACKAGES = {
  "packages/package/package.json": JSON.stringify({ name: "greeter", version: "1.0.0", bin: "greet.js" }),
  "packages/package/greet.js": '#!/usr/bin/env node\nconsole.log("hello from npm")',
  "packages/wheel/greeter.py": 'def main(): print("hello from Python")',
  "packages/wheel/greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
  "packages/wheel/greeter-1.0.dist-info/WHEEL":
    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  "packages/wheel/greeter-1.0.dist-info/RECORD": "",
  "packages/wheel/greeter-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreeter = greeter:main\n",
  "packages/page.html": "<script>document.write('hello from ' + 'Chromium')</script>",
};
const WHEEL = "greeter-1.0-py3-none-any.whl";
const QUIET_BROWSER = [
  ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
  ...["--disable-background-networking", "--disable-component-update"],
  ...["--host-resolver-rules=MAP * ~NOTFOUND"],
];

const PLACES = [{ place: "embedded" }, { place: "on a worker" }, { place: "narrowed" }];

describe.each(SYSTEMS)("with $mechanism, as $user", (system) => {
  test.each(PLACES)("npx, uvx and Chromium work $place, in a new home folder", async ({ place }) => {
    const { at, run } = machine(system, { files: PACKAGES, isWorker: place === "on a worker" });
    execFileSync("tar", ["-czf", "greeter.tgz", "package"], { cwd: at("packages") });
    execFileSync("python3", ["-m", "zipfile", "-c", `../${WHEEL}`, ...readdirSync(at("packages/wheel"))], {
      cwd: at("packages/wheel"),
    });
    chownTo(at("packages"), system);
    const server =
      place === "narrowed" ? { rules: { read: [at("packages")], write: [], network: false } } : {};
    async function outputOf(command, ...args) {
      const { code, stdout, stderr } = await run({ command, args }, server);
      expect(code, stderr).toBe(0);
      return stdout;
    }

    const npx = ["--offline", "--yes", `--package=${at("packages/greeter.tgz")}`, "greeter"];
    expect(await outputOf("npx", ...npx)).toBe("hello from npm\n");
    const uvx = ["--offline", "--python", "/usr/bin/python3", "--from", at(`packages/${WHEEL}`), "greeter"];
    expect(await outputOf("uvx", ...uvx)).toBe("hello from Python\n");
    // Chromium's own sandbox needs user namespaces, and refuses root.
    const own = system.user === "root" || system.mechanism === "Landlock" ? ["--no-sandbox"] : [];
    const page = `file://${at("packages/page.html")}`;
    expect(await outputOf("chromium", ...QUIET_BROWSER, ...own, "--dump-dom", page)).toContain(
      "hello from Chromium",
    );

    const caches = {
      embedded: "home/.npm",
      "on a worker": "home/.cache/toolyard/homes/nosy/.npm",
      narrowed: `${DATA}/homes/nosy/.npm`,
    };
    expect(existsSync(at(`${caches[place]}/_npx`))).toBe(true);
  });
});
