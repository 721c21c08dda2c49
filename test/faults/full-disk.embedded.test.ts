import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { readiness } from "../e2e/cluster-harness.ts";
import { fixture, textOf, toolyard } from "../e2e/harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";

test.runIf(process.platform === "linux")(
  "while SQLite cannot be written, the probe and the metric say so",
  async () => {
    const running = await toolyard({ servers: { s: fixture("plain") }, settings: OPEN });
    const ada = await member(running, "ada");
    const limitFiles = (bytes) =>
      execFileSync("prlimit", [`--pid=${running.gateways[0].pid}`, `--fsize=${bytes}:`]);

    limitFiles(1);
    expect(await readiness(running)).toBe(503);
    expect(await running.metrics()).toContain("store_up 0\n");
    expect(await ada.call("s__echo")).toMatchObject({ code: "unavailable" });

    limitFiles("unlimited");
    expect(await readiness(running)).toBe(200);
    expect(textOf(await ada.call("s__echo"))).toBe("{}");
  },
);
