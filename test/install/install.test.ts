import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../support/api-client.mjs";
import { examples } from "../support/examples.mjs";
import { ROOT } from "../support/home.mjs";
import { run } from "../support/processes.mjs";
import { freshClone, readmeCommand } from "./checkout.ts";
import { followGettingStarted } from "./getting-started.ts";

const INSTALL_SCRIPT_WARNING = /allow-?scripts|install.scripts/i;

async function expectToWriteAndRead(client, workspace) {
  const path = join(workspace, "note.txt");
  await client.callTool({ name: "filesystem__write_file", arguments: { path, content: "héllo" } });

  expect(readFileSync(path, "utf8")).toBe("héllo");
  expect(textOf(await client.callTool({ name: "filesystem__read_text_file", arguments: { path } }))).toBe(
    "héllo",
  );
}

test("in a fresh clone, the README's first command serves the three reference servers", async () => {
  const { serve, clone, workspace } = freshClone();

  const { client, output } = await serve(readmeCommand("npm start"), clone);

  expect(output).not.toMatch(INSTALL_SCRIPT_WARNING);
  // Together they have more tools than are listed, so they are searched for.
  async function servers() {
    const query = { query: "filesystem memory everything", limit: 100 };
    const { structuredContent } = await client.callTool({ name: "tool_search", arguments: query });
    return new Set(structuredContent.tools.map(({ name }) => name.split("__")[0]));
  }
  await expect.poll(servers, { timeout: 60_000 }).toEqual(new Set(["filesystem", "memory", "everything"]));
  await expectToWriteAndRead(client, workspace);
  const entities = [{ name: "yard", entityType: "place", observations: [] }];
  await client.callTool({ name: "memory__create_entities", arguments: { entities } });
  const users = join(workspace, "../users");
  const person = readdirSync(users).find((name) => name !== ".discovery");
  expect(readFileSync(join(users, person, "memory/memory.jsonl"), "utf8")).toContain("yard");
  expect(textOf(await client.callTool({ name: "everything__echo", arguments: { message: "hi" } }))).toBe(
    "Echo: hi",
  );
});

/** Installs by the README's command that has this text, and serves with the checkout gone. */
async function expectToInstall(text, { shell, serve, dir, clone, workspace }) {
  await shell(readmeCommand(text));
  rmSync(clone, { recursive: true });
  const { client } = await serve("toolyard serve", dir);

  await expectToWriteAndRead(client, workspace);
}

test("a clone builds without its dev dependencies, and with its tarball every step of Getting started works", async () => {
  const user = freshClone();
  expect(await user.shell("npm ci --omit=dev")).not.toMatch(INSTALL_SCRIPT_WARNING);
  const { client, stop } = await user.serve("node dist/toolyard.js serve", user.clone);
  await expectToWriteAndRead(client, user.workspace);
  await stop();
  // So that what follows passes only if npm pack builds, and the installed command writes.
  for (const made of ["clone/dist", "data"]) rmSync(join(user.dir, made), { recursive: true });

  await expectToInstall("npm pack", user);

  await followGettingStarted(join(user.dir, "newcomer"), user.path);
});

test("installed from a git URL, it needs no checkout, and the examples in the command's manual work", async () => {
  const user = freshClone();
  await expectToInstall("git+", user);
  const home = join(user.dir, "reader");
  mkdirSync(home);
  // npx finds the reference server here, and downloads nothing.
  symlinkSync(join(ROOT, "node_modules"), join(home, "node_modules"));
  writeFileSync(join(home, "package.json"), "{}");

  const options = { cwd: home, env: { PATH: user.path, HOME: home } };
  const { code, stderr } = await run("bash", ["-ec", examples("docs/reference/cli.md", "toolyard")], options);

  expect(code, stderr).toBe(0);
  expect(readFileSync(join(home, "old/copy.txt"), "utf8")).toBe("hello there");
});
