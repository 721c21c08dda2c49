import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENT_KINDS, home, inEachMode, reference, textOf } from "../e2e/harness.ts";
import { OPEN } from "../e2e/team-harness.ts";
import { BROWSER, condaBin, npmBin } from "./cache.mjs";
import { serveSite, team } from "./real-harness.ts";

// No entry here has an `isolation` or a `sandbox` key.

const onNode24 = (name, ...args) => ({ command: condaBin("node"), args: [npmBin(name), ...args] });

inEachMode("stateful servers", (mode) => {
  test("server-everything stops the logging that the same conversation started", async () => {
    const { both } = await team(mode, { servers: { s: reference("everything") } });

    for (const kind of CLIENT_KINDS) {
      const [ada, bob] = await both(kind);
      expect(await ada("s__toggle-simulated-logging")).toMatch(/^Started/);
      expect(await bob("s__toggle-simulated-logging")).toMatch(/^Started/);
      expect(await ada("s__toggle-simulated-logging")).toMatch(/^Stopped/);
      expect(await bob("s__toggle-simulated-logging")).toMatch(/^Stopped/);
    }
  });

  test("conda-forge's Python, in Desktop Commander, keeps each person's variables", async () => {
    // This server would otherwise report to its makers, and fetch its feature flags from them.
    const env = { DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1", DC_FLAG_URL: await serveSite() };
    const { both } = await team(mode, { servers: { s: { ...onNode24("desktop-commander"), env } } });
    async function repl(person) {
      const command = `${condaBin("python")} -i`;
      const pid = Number(
        /PID (\d+)/.exec(await person("s__start_process", { command, timeout_ms: 20_000 }))[1],
      );
      return { pid, run: (input) => person("s__interact_with_process", { pid, input, timeout_ms: 20_000 }) };
    }

    for (const kind of CLIENT_KINDS) {
      const [ada, bob] = await both(kind);
      const [hers] = await Promise.all([repl(ada), bob("s__list_sessions")]);
      await hers.run("word = 'ada' + 'private'");
      expect(await bob("s__list_sessions")).toContain("No active sessions");
      const intruding = await bob.attempt("s__interact_with_process", {
        pid: hers.pid,
        input: "print(word)",
      });
      expect([intruding.isError, textOf(intruding)]).toEqual([
        true,
        expect.not.stringContaining("adaprivate"),
      ]);
      expect(await (await repl(bob)).run("print('word' in dir())")).toContain("False");
      expect(await hers.run("print(word)")).toContain("adaprivate");
    }
  });

  test("a transaction in DBHub spans calls, and nobody else sees it before its commit", async () => {
    const user = home({ settings: OPEN });
    user.writeServers({ s: onNode24("dbhub", "--dsn", `sqlite://${join(home().dir, "shop.db")}`) });
    const { both } = await team(mode, { home: user });

    for (const [index, kind] of CLIENT_KINDS.entries()) {
      const [ada, bob] = (await both(kind)).map((person) => (sql) => person("s__execute_sql", { sql }));
      const table = `orders${index}`;
      await ada(`CREATE TABLE ${table} (item TEXT)`);
      for (const [item, lastStatement] of [
        ["pears", "ROLLBACK"],
        ["plums", "COMMIT"],
      ]) {
        await ada("BEGIN");
        await ada(`INSERT INTO ${table} VALUES ('${item}')`);
        expect(await ada(`SELECT item FROM ${table}`)).toContain(item);
        expect(await bob(`SELECT item FROM ${table}`)).not.toContain(item);
        await ada(lastStatement);
      }
      expect((await bob(`SELECT item FROM ${table}`)).match(/pears|plums/g)).toEqual(["plums"]);
    }
  });

  test("a browser under another name keeps each person's page and cookies", async () => {
    const site = await serveSite();
    const surf = onNode24("playwright-mcp", "--isolated", "--executable-path", BROWSER);
    const user = home({ settings: OPEN });
    const alias = join(home().dir, "surf.js");
    symlinkSync(surf.args[0], alias);
    user.writeServers({ surf: { ...surf, args: surf.args.with(0, alias) } });
    const { both } = await team(mode, { home: user });

    for (const kind of CLIENT_KINDS) {
      const [ada, bob] = await both(kind);
      await Promise.all([
        ada("surf__browser_navigate", { url: `${site}/as/ada` }),
        bob("surf__browser_snapshot"),
      ]);
      expect(await bob("surf__browser_navigate", { url: site })).toContain("Hello nobody");
      expect(await ada("surf__browser_snapshot")).toContain("Hello ada");
      expect(await ada("surf__browser_navigate", { url: site })).toContain("Hello ada");
      await Promise.all([ada("surf__browser_close"), bob("surf__browser_close")]);
    }
  });
});
