import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { linesOf } from "../fixtures/scratch.mjs";
import { fixture, textOf, toolyard } from "./harness.ts";

const logOf = ({ home }, name) => linesOf(join(home.dataDir, "logs", `${name}.log`));

test("P2: discovery's stderr and stray stdout are logged, and a call's are not", async () => {
  const running = await toolyard({
    servers: { fresh: fixture("noisy"), shared: fixture("noisy", { isolation: "shared" }) },
  });
  for (const name of ["fresh", "shared"]) textOf(await running.call(`${name}__say`, { words: "private" }));
  await running.stop();

  for (const name of ["fresh", "shared"]) {
    expect(logOf(running, name)).toEqual(
      expect.arrayContaining(["starting up", "[stdout] Welcome!", "[stdout] { not json", "[stdout] 42"]),
    );
    expect(logOf(running, name).join()).not.toContain("private");
  }
});

test("MCP_LOG_ERRORS=1 logs a call's stderr too, with secrets masked, in a file that only its owner can read", async () => {
  const running = await toolyard({
    env: { MCP_LOG_ERRORS: "1", KEY: "sk-0123456789" },
    servers: { noisy: fixture("noisy", { env: { API_KEY: `\${KEY}` } }) },
  });

  await running.call("noisy__say", { words: "using sk-0123456789" });

  await expect
    .poll(() => logOf(running, "noisy"))
    .toContainEqual(expect.stringMatching(/^using .+ on stderr$/));
  expect(logOf(running, "noisy").join()).not.toContain("0123456789");
  expect(statSync(join(running.home.dataDir, "logs/noisy.log")).mode & 0o777).toBe(0o600);
});

test("a log is capped at two files of 1 MiB, and keeps the newest lines", async () => {
  const running = await toolyard({
    env: { MCP_LOG_ERRORS: "1" },
    servers: { noisy: fixture("noisy", { args: ["3"], isolation: "shared" }) },
  });

  await running.call("noisy__say", { words: "last words" });

  await expect.poll(() => logOf(running, "noisy").at(-1)).toBe("last words on stderr");
  const folder = join(running.home.dataDir, "logs");
  expect(readdirSync(folder).sort()).toEqual(["noisy.log", "noisy.log.1"]);
  for (const file of readdirSync(folder))
    expect(statSync(join(folder, file)).size).toBeLessThanOrEqual(2 ** 20);
});
