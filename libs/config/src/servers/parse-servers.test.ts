import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchPath } from "../files/scratch.fixture.ts";
import { ConfigError, formatProblem, parseServers, readServers } from "../index.ts";

function sample(name: string): string {
  return readFileSync(new URL(`../samples/${name}.json`, import.meta.url), "utf8");
}

function configs(text: string) {
  return parseServers(text, "mcp.json").entries.map((entry) => entry.config);
}

function problems(text: string): string[] {
  return parseServers(text, "mcp.json").problems.map(formatProblem);
}

test.each([
  [
    "claude-desktop",
    [
      { name: "files", args: ["-y", "@modelcontextprotocol/server-filesystem", "C:\\Projects\\Café notes"] },
      { args: ["reports-mcp", "--port", "5432"], env: { PAGE_SIZE: "50" } },
    ],
  ],
  [
    "cursor",
    [
      { command: "npx", args: ["@playwright/mcp@latest"], isolation: "auto" },
      { envFile: "${workspaceFolder}/.env" },
      { transport: "http", headers: { Authorization: "Bearer ${env:TICKETS_TOKEN}" } },
    ],
  ],
  ["vscode", [{ transport: "http" }, { transport: "sse" }, { transport: "stdio", env: { RETRIES: "3" } }]],
  ["vscode-settings", [{ name: "time", command: "uvx" }]],
  [
    "windsurf",
    [
      { url: "https://tickets.example.com/mcp", excludeTools: ["delete_ticket"] },
      { detect: true, disabled: true },
    ],
  ],
  [
    "cline",
    [
      { isolation: "auto", timeoutSeconds: 120 },
      { transport: "http", disabled: true },
    ],
  ],
  [
    "gemini",
    [
      {
        cwd: "./reports",
        includeTools: ["list", "export"],
        excludeTools: ["export"],
        timeoutSeconds: 30,
      },
      { transport: "http", disabled: false },
      { detect: true, disabled: true },
    ],
  ],
])("a file from %s works as it is", (host, expected) => {
  expect(configs(sample(host))).toMatchObject(expected);
});

describe("entries", () => {
  test("a bad one names its file, line and server, and the others load", () => {
    const text =
      '{ "mcpServers": {\n"bad": {\n"command": "a",\n"args": [\n[]] },\n"good": { "command": "b" } } }';
    expect(parseServers(text, "mcp.json").entries).toMatchObject([
      {
        name: "bad",
        definition: { command: "a", args: [[]] },
        error: 'mcp.json:5: server "bad": "args[0]" must be text, a number, true or false',
      },
      { name: "good", config: { command: "b" } },
    ]);
  });

  test("they keep the file's order, whatever their names and blocks", () => {
    const server = '{ "command": "a", "__proto__": { "disabled": true } }';
    const text = `{ "servers": { "b": ${server}, "10": ${server} }, "mcpServers": { "2": ${server}, "__proto__": ${server} } }`;
    expect(configs(text).map((config) => config?.name)).toEqual(["b", "10", "2", "__proto__"]);
    expect(configs(text).map((config) => config?.disabled)).toEqual([false, false, false, false]);
  });

  test("a repeated name or key is reported, and the later one is used", () => {
    const text = '{ "mcpServers": {\n"a": { "command": "x" },\n"a": { "command": "y",\n"command": "z" } } }';
    expect(configs(text)).toMatchObject([{ command: "z" }]);
    expect(problems(text)).toEqual([
      expect.stringContaining('mcp.json:2: server "a": is defined again'),
      expect.stringContaining('mcp.json:4: server "a": "command" appears twice'),
    ]);
  });

  test("one that is outside the block is reported and not run", () => {
    const text = '{ "mcpServers": {},\n"a": { "command": "x" } }';
    expect(configs(text)).toEqual([]);
    expect(problems(text)).toEqual([expect.stringContaining('mcp.json:2: server "a": is outside')]);
  });

  test("a number keeps its digits", () => {
    const text =
      '{ "servers": { "a": { "command": "x", "args": [3.10], "env": { "ID": 1234567890123456789 }, "timeout": 5.0 } } }';
    expect(configs(text)).toMatchObject([
      { args: ["3.10"], env: { ID: "1234567890123456789" }, timeoutSeconds: 5 },
    ]);
  });

  test("Gemini CLI's allow list disables the rest", () => {
    const text =
      '{ "mcp": { "allowed": ["b"] }, "mcpServers": { "a": { "command": "x" }, "b": { "command": "x" } } }';
    expect(configs(text)).toMatchObject([{ disabled: true }, { disabled: false }]);
  });
});

describe("a file as people save it", () => {
  const clean = sample("claude-desktop");

  test.each([
    ["a BOM", `\uFEFF${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["one line", JSON.stringify(JSON.parse(clean))],
    ["comments", `// Mine\n${clean.replace('"files"', '/* “local” */ "files"')}`],
    ["trailing commas", clean.replace("50 }", "50, },")],
  ])("%s changes nothing", (_, text) => {
    expect(parseServers(text, "mcp.json")).toEqual(parseServers(clean, "mcp.json"));
  });

  test.each(["", "// Nothing yet\n", "{}", '{ "theme": "dark" }'])("%j has no servers, and warns", (text) => {
    expect(problems(text)).toEqual([expect.stringContaining("defines no servers")]);
  });

  test.each([
    ['"mcpServers": {}', "1: invalid JSON: the outer braces are missing"],
    ['{ "a": { "command": "hunter2" } }', '1: the "mcpServers" key around the servers is missing'],
    ['{ "command": "hunter2" }', '1: the "mcpServers" key around the servers is missing'],
    ['{\n"mcp_servers": {} }', '2: "mcp_servers" is not read; write "mcpServers"'],
    ['{ "mcpServers": [] }', '1: "mcpServers" must be an object'],
    ["[]", "1: must hold an object"],
    ['{\n"a": “hunter2” }', "2: invalid JSON: curly quotes"],
    ['{\n\u00a0"a": 1 }', "2: invalid JSON: a non-breaking space"],
    ['{\r\n"a": "C:\\Users\\hunter2" }', "2: invalid JSON: a single backslash"],
    ["{ 'a': 'hunter2' }", "1: invalid JSON: single quotes"],
    ['{ "a": hunter2 }', "1: invalid JSON: text that is not JSON"],
    ['{ "a": NaN }', "1: invalid JSON: NaN, Infinity or undefined"],
    ['{ "a": True }', "1: invalid JSON: write true, false and null in lower case"],
    ['{ "a": 1\n"b": 2 }', "2: invalid JSON: a comma is missing"],
    ['{ "a": 1', "1: invalid JSON: a closing } is missing"],
    ["{}\n{}", "2: invalid JSON: there is text after the closing }"],
    ["# Mine\n{}", "1: invalid JSON: a # comment"],
    ["```json\n{}\n```", "1: invalid JSON: a Markdown code fence"],
  ])("%j is refused with its cause", (text, message) => {
    expect(() => configs(text)).toThrow(`mcp.json:${message}`);
    expect(() => configs(text)).not.toThrow("hunter2");
  });

  test("nesting is taken up to 64 levels", () => {
    const nested = (levels) => `{"mcpServers":{},"other":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

    expect(configs(nested(64))).toEqual([]);
    expect(() => configs(nested(65))).toThrow("nested deeper than 64 levels");
    expect(() => configs("[".repeat(100_000))).toThrow("nested deeper than 64 levels");
  });

  test("any damage gives entries or a ConfigError", () => {
    const insertion = fc.constantFrom("", '"', "{", "}", "[", "]", ",", ":", "\\", "/*", "null", "\n");
    const damage = fc.property(fc.nat(clean.length), fc.nat(20), insertion, (at, length, insert) => {
      try {
        return Array.isArray(configs(clean.slice(0, at) + insert + clean.slice(at + length)));
      } catch (error) {
        return error instanceof ConfigError;
      }
    });
    expect(fc.check(damage, { seed: 1, numRuns: 1000 }).counterexample).toBeNull();
  });

  test.each([
    ["UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le")],
    ["UTF-16 with no BOM", Buffer.from('{ "servers": {} }', "utf16le")],
    ["Latin-1", Buffer.from(clean, "latin1")],
  ])("%s is refused by name", async (_, bytes) => {
    const file = scratchPath("mcp.json");
    writeFileSync(file, bytes);
    await expect(readServers(file)).rejects.toThrow("save it as UTF-8");
  });

  test("a missing file is undefined, and a folder is an error", async () => {
    expect(await readServers(scratchPath("mcp.json"))).toBeUndefined();
    await expect(readServers(scratchPath())).rejects.toThrow("it is a folder");
  });
});

test("each of very many faults in an entry has its line", () => {
  const keys = Array.from({ length: 10_000 }, (_, index) => `,\n"k${index}":1`).join("");
  expect(problems(`{"mcpServers":{"s":{"command":"x"${keys}}}}`).at(-1)).toMatch(
    /mcp\.json:10001: .*"k9999"/,
  );
});
