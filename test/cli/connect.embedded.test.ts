import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { ADMIN_TOKEN, CLIENT_TOKEN, home, toolyard } from "../e2e/harness.ts";
import { TOOLYARD } from "../support/home.mjs";

const URL = "https://tools.example/mcp";
const BRIDGE = { command: process.execPath, args: [TOOLYARD, "stdio", "--url", URL] };

function laptop(files = {}, env = {}) {
  const user = home({ env });
  const at = (name) => join(user.dir, name);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  }
  return {
    at,
    read: (name) => readFileSync(at(name), "utf8"),
    connect: (...args) => user.run(["connect", ...args]),
  };
}

test.runIf(process.platform === "linux").each([
  ["claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers", BRIDGE],
  ["cursor", ".cursor/mcp.json", "mcpServers", { url: URL }],
  ["VS Code", ".config/Code/User/mcp.json", "servers", { type: "http", url: URL }],
  ["windsurf", ".codeium/windsurf/mcp_config.json", "mcpServers", { serverUrl: URL }],
  ["zed", ".config/zed/settings.json", "context_servers", { url: URL, timeout: 600 }],
])("%s gets its entry in %s, with no token from the environment", async (client, file, key, entry) => {
  const { connect, read, at } = laptop(
    {},
    { TOOLYARD_URL: "https://tools.example", TOOLYARD_TOKEN: ADMIN_TOKEN },
  );

  const printed = await connect(client, "--print");
  expect(existsSync(at(file))).toBe(false);
  await connect(client);

  expect([printed.stdout, read(file)].map((text) => JSON.parse(text))).toEqual(
    Array(2).fill({ [key]: { toolyard: entry } }),
  );
  expect(statSync(at(file)).mode & 0o777).toBe(0o600);
});

test("a file keeps its comments, its line ends and its user's own keys, and is as it was after --remove", async () => {
  const file = ".config/opencode/opencode.jsonc";
  const before =
    '\ufeff// Mine\r\n{\r\n\t"mcp": {\r\n\t\t"other": { "type": "remote" }, // kept\r\n\t},\r\n}\r\n';
  const { connect, read, at } = laptop({ [file]: before });

  await connect("opencode", "--url", `${URL}/profiles/readers?discovery=eager`);
  expect(read(file)).toContain(
    `// kept\r\n\t\t"toolyard": {\r\n\t\t\t"type": "remote",\r\n\t\t\t"url": "${URL}/profiles/readers?discovery=eager"`,
  );
  writeFileSync(at(file), read(file).replace('"toolyard": {', '"toolyard": { "timeout": 5,'));
  await connect("opencode");
  expect(read(file)).toMatch(/"timeout": 5,\s+"type": "local",\s+"command"/);
  expect((await connect("opencode")).stdout).toContain("is already in");
  expect((await connect()).stdout).toMatch(/^CLIENT.*\nopencode +\S+opencode.jsonc +connected\n$/);

  await connect("opencode", "--remove");
  expect(read(file)).toBe(before);
});

test("only a token that can do nothing but call is written", async () => {
  const { url } = await toolyard();
  const { connect, read, at } = laptop();

  expect(await connect("cursor", "--url", url, "--token", ADMIN_TOKEN)).toEqual(refusal(2, '"call" alone'));
  expect(existsSync(at(".cursor"))).toBe(false);
  await connect("cursor", "--url", url, "--token", CLIENT_TOKEN);

  expect(read(".cursor/mcp.json")).toContain(`"Authorization": "Bearer ${CLIENT_TOKEN}"`);
});

test("a file that cannot be read is left alone, and a mistyped name gets a suggestion", async () => {
  const files = { ".cursor/mcp.json": '{ "mcpServers": [] }', ".gemini/settings.json": "{\n  'a': 1 }" };
  const { connect, read } = laptop(files);

  expect((await connect("cursor")).stderr).toContain('"mcpServers" must be an object');
  expect((await connect("gemini")).stderr).toContain("settings.json:2: invalid JSON: single quotes");
  expect(Object.keys(files).map(read)).toEqual(Object.values(files));
  expect(await connect("curser")).toEqual(refusal(2, 'Did you mean "cursor"?'));
});
