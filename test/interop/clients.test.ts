import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENT_KINDS, CLIENT_TOKEN, client, reference, textOf, toolyard } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { run } from "../support/processes.mjs";

/** Toolyard with the filesystem server. Its folder is not the home folder, which a worker makes read-only. */
async function toolyardWithFiles() {
  const at = scratch();
  const running = await toolyard({ servers: { files: reference("filesystem", { args: [at("")] }) } });
  return { ...running, path: at("note.txt") };
}

test.each(CLIENT_KINDS)("%s writes and reads a file, on both routes", async (kind) => {
  const { url, path } = await toolyardWithFiles();
  const merged = await client(kind, `${url}/mcp`);
  const single = await client(kind, `${url}/mcp/servers/files`);

  expect((await merged.listTools()).tools.map(({ name }) => name)).toContain("files__write_file");
  expect((await single.listTools()).tools.map(({ name }) => name)).toContain("write_file");
  await merged.callTool({ name: "files__write_file", arguments: { path, content: "héllo ✓" } });

  expect(readFileSync(path, "utf8")).toBe("héllo ✓");
  expect(textOf(await merged.callTool({ name: "files__read_text_file", arguments: { path } }))).toBe(
    "héllo ✓",
  );
  expect(textOf(await single.callTool({ name: "read_text_file", arguments: { path } }))).toBe("héllo ✓");
});

test.each(["legacy", "modern"])(
  "the MCP Inspector CLI writes and reads a file in the %s era",
  async (era) => {
    const { url, home, path } = await toolyardWithFiles();
    async function inspect(tool, ...args) {
      const { code, stdout, stderr } = await run(
        join(ROOT, "node_modules/.bin/mcp-inspector"),
        [
          ...[
            "--cli",
            `${url}/mcp`,
            "--protocol-era",
            era,
            "--header",
            `Authorization: Bearer ${CLIENT_TOKEN}`,
          ],
          ...["--method", "tools/call", "--tool-name", tool, "--tool-arg", ...args],
        ],
        { env: { PATH: process.env.PATH, HOME: home.dir } },
      );
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    }

    await inspect("files__write_file", `path=${path}`, "content=inspected");

    expect(readFileSync(path, "utf8")).toBe("inspected");
    expect(textOf(await inspect("files__read_text_file", `path=${path}`))).toBe("inspected");
  },
);
