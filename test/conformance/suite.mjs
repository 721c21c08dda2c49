import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { ROOT } from "../support/home.mjs";
import { run, start } from "../support/processes.mjs";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance");
const PRELOAD = new URL("node-20.mjs", import.meta.url).href;

/** The revision of the protocol that stands for each era. */
export const REVISIONS = { legacy: "2025-11-25", modern: "2026-07-28" };

/** Runs `task` on each item, at most `limit` at a time. */
export async function forEachConcurrently(items, limit, task) {
  const waiting = [...items];
  async function work() {
    while (waiting.length > 0) await task(waiting.shift());
  }
  await Promise.all(Array.from({ length: limit }, work));
}

/** The scenarios that the suite scores for a revision of the protocol, on the side "server" or "client". */
export function scoredScenarios(revision, side) {
  return parse(readFileSync(join(SUITE, `requirements/${revision}.yaml`), "utf8"))[side];
}

/** Runs the suite, and resolves with each scenario's checks by its name. */
export async function runSuite(url, revision) {
  const folder = mkdtempSync(join(tmpdir(), "conformance-"));
  try {
    const args = ["server", "--url", url, "--requirements", revision, "--output-dir", folder];
    const { stderr } = await run(process.execPath, [
      "--import",
      PRELOAD,
      join(SUITE, "dist/index.js"),
      ...args,
    ]);
    const results = readdirSync(folder).map((name) => [
      /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(name)[1],
      JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8")),
    ]);
    if (results.length === 0) throw new Error(`The suite did not run:\n${stderr}`);
    return new Map(results);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs one scenario against the client that the command starts. */
export function runClientScenario(command, scenario, revision) {
  const preloads = [PRELOAD, new URL("on-loopback.mjs", import.meta.url).href].flatMap((url) => [
    "--import",
    url,
  ]);
  const args = [
    "client",
    "--command",
    command,
    "--scenario",
    scenario,
    "--spec-version",
    revision,
    "--timeout",
    "120000",
  ];
  return run(process.execPath, [...preloads, join(SUITE, "dist/index.js"), ...args]);
}

/** Starts the scenarios for an authorisation server. They print a URL, and wait for a browser to come back from it. */
export function startAuthorizationScenarios(flags) {
  return start(process.execPath, [
    "--import",
    PRELOAD,
    join(SUITE, "dist/index.js"),
    "authorization",
    ...flags,
  ]);
}

/** Runs one scenario against the server at the URL. */
export function runServerScenario(url, scenario) {
  const args = ["server", "--url", url, "--scenario", scenario];
  return run(process.execPath, ["--import", PRELOAD, join(SUITE, "dist/index.js"), ...args]);
}
