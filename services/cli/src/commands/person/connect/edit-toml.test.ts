import { expect, test } from "vitest";
import { editTomlEntry } from "./edit-toml.ts";

const ENTRY = { url: "https://tools.example/mcp", tool_timeout_sec: 3600 };
const TABLE = '[mcp_servers.toolyard]\nurl = "https://tools.example/mcp"\ntool_timeout_sec = 3600\n';
const edit = (text, change) => editTomlEntry(text, "config.toml", ["mcp_servers", "toolyard"], change);

test.each([
  ["", TABLE],
  ["# Only a comment", `# Only a comment\n\n${TABLE}`],
  ['\ufeffmodel = "m" # mine\r\n', `\ufeffmodel = "m" # mine\r\n\r\n${TABLE.replaceAll("\n", "\r\n")}`],
  [`note = """\n${TABLE}"""\n`, `note = """\n${TABLE}"""\n\n${TABLE}`],
  ["[mcp_servers.toolyard]", TABLE],
])("an entry is added to %j", (before, after) => {
  expect(edit(before, () => ENTRY)).toBe(after);
});

test("a change touches only the keys that differ, and a removal only the entry's own tables", () => {
  const [start, end] = [
    "# Top\n[mcp_servers.'toolyard'] # ours\n",
    "\n# About other\n[mcp_servers.other]\ncommand = 'x'\n",
  ];
  const kept = "# Why so short\ntool_timeout_sec = 5 # mine\n";
  const tool = '[mcp_servers.toolyard.tools.search]\napproval_mode = "approve"\n';
  const before = `${start}command = "toolyard"\nargs = [\n  "stdio",\n]\n${kept}[mcp_servers.toolyard.env]\nA = "1"\n${tool}${end}`;

  const after = edit(before, ({ tool_timeout_sec, tools }) => ({ url: ENTRY.url, tool_timeout_sec, tools }));

  expect(after).toBe(`${start}url = "${ENTRY.url}"\n${kept}${tool}${end}`);
  expect(edit(after, () => undefined)).toBe(`# Top\n${end}`);
});

test("a Windows path and a header come back as they were given", () => {
  const entry = {
    command: 'C:\\Program Files\\nodejs\\"node".exe',
    args: ["é", "a b"],
    http_headers: { Authorization: "Bearer x" },
  };

  edit(
    edit("", () => entry),
    (read) => void expect(read).toEqual(entry),
  );

  expect.assertions(1);
});

test.each([
  ['mcp_servers = { other = { command = "x" } }\n', "written inline"],
  ['[mcp_servers]\ntoolyard.command = "x"\n', "written inline"],
  ['model = "m"\nmodel = “n”\n', "config.toml:2: invalid TOML"],
])("%j is refused, with the cause", (text, cause) => {
  expect(() => edit(text, () => ENTRY)).toThrow(cause);
});
