import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../fixtures/chat-models/serve.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { chatting } from "./chat-harness.ts";
import { CLIENT_KINDS, client, fixture, reference, textOf, toolyard } from "./harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { issue, member } from "./team-harness.ts";

const BUDGET = 1000;
const rows = Array.from({ length: 5000 }, (_, id) => ({
  id,
  name: `Zoë ${id} 😀`,
  ...(id % 2 && { tags: ["odd"] }),
}));
const ROWS = JSON.stringify({ rows }, null, 1).replace('"id": 7,', '"id": 12345678901234567891,');
const LOG = Array.from(
  { length: 700 },
  (_, line) => `${line} ${line === 600 ? "ERROR (disk)" : "€ ok 😀"}`,
).join("\n");

function files(options = {}) {
  const file = scratch();
  writeFileSync(file("rows.json"), ROWS);
  writeFileSync(file("log.txt"), LOG);
  writeFileSync(file("small.txt"), "small");
  return {
    server: reference("filesystem", { args: [file("")], isolation: "shared", ...options }),
    at: (name) => ({ path: file(name) }),
  };
}

const handleIn = (result) => /r_[0-9a-f]{16}/.exec(textOf(result))[0];

test.each(CLIENT_KINDS)("%s gets a large result's shape, and selects from it", async (kind) => {
  const { server, at } = files({ max_result_tokens: BUDGET });
  const running = await toolyard({ servers: { files: server, all: reference("everything") } });
  const sdk = await client(kind, `${running.url}/mcp?discovery=eager`);
  const { tools } = await sdk.listTools();
  const use = (name, args) => sdk.callTool({ name, arguments: args });

  // The SDK checks each result against the schema that it was listed with.
  expect(tools.filter(({ outputSchema }) => outputSchema).map(({ name }) => name)).toEqual([
    "all__get-structured-content",
  ]);
  expect(tools[0].name).toBe("tool_result");
  expect((await use("files__read_text_file", at("small.txt"))).structuredContent).toEqual({
    content: "small",
  });
  const summary = await use("files__read_text_file", at("rows.json"));
  expect(Buffer.byteLength(JSON.stringify(summary))).toBeLessThan(BUDGET * 4);
  expect(textOf(summary)).toContain(
    "{ rows: Array<{ id: number; name: string; tags?: Array<string> }> (5000 items) }",
  );
  expect(textOf(summary)).toContain(ROWS.slice(0, 500));

  const read = async (query) => textOf(await use("tool_result", { handle: handleIn(summary), ...query }));
  expect(await read({ select: "rows[?id > `4997`].name" })).toBe('["Zoë 4998 😀","Zoë 4999 😀"]');
  expect(await read({ select: "rows[?id == `12345678901234567891`].[id, name]" })).toBe(
    '[[12345678901234567891,"Zoë 7 😀"]]',
  );
  expect(await read({ select: "rows[" })).toContain("The JMESPath expression failed");
  expect(textOf(await use("all__echo", { message: LOG }))).toContain(LOG);
});

test("pages join into the whole text, a search finds its place, and a script reads all of it", async () => {
  const { server, at } = files();
  const profiles = { default: { max_result_tokens: BUDGET } };
  const running = await toolyard({
    servers: { files: server, all: reference("everything") },
    settings: { profiles },
  });
  const ada = await member(running, "ada");
  const handle = handleIn(await ada.call("files__read_text_file", at("log.txt")));
  const read = async (query) => textOf(await ada.call("tool_result", { handle, ...query }));

  let whole = "";
  for (let offset = "0"; offset; ) {
    const page = await read({ offset: Number(offset) });
    expect(Buffer.byteLength(page)).toBeLessThan(BUDGET * 4);
    const [note = "", next] = /\n\[\d+ more characters. Go on with offset (\d+)\.\]$/.exec(page) ?? [];
    whole += page.slice(0, page.length - note.length);
    offset = next;
  }
  expect(whole).toBe(LOG);
  expect(await read({ search: "error (DISK" })).toMatch(/^1 match\.\nAt \d+: .*600 ERROR \(disk\)/s);
  expect(await read({ search: "ok" })).toMatch(/^699 matches\..*\[More follow. Go on with offset \d+\.\]$/s);
  expect(await read({ select: "a" })).toContain("not JSON");
  expect(await read({ offset: 1e6 })).toContain("past the end");

  // A script's own calls have no budget, but what it returns does.
  const code = `const { content } = await tools.files.read_text_file(${JSON.stringify(at("log.txt"))});
    return [content === await readResult("${handle}"), content]`;
  const returned = (await ada.api("POST", "/scripts", { code })).body;
  expect(textOf(await ada.call("tool_result", { handle: handleIn(returned), select: "[0]" }))).toBe("true");
  const jobs = jobsAt(running, ada.token);
  expect(textOf((await jobs.ended(await jobs.submit("files__read_text_file", at("log.txt")))).result)).toBe(
    LOG,
  );
  expect(textOf(await running.call("files__read_text_file", at("log.txt")))).toBe(LOG);
});

test("a handle is useless to another person, to another token, and once the tool is denied", async () => {
  const { server, at } = files({ max_result_tokens: BUDGET });
  const running = await toolyard({ servers: { files: server } });
  await running.api("PUT", "/profiles/default", {});
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const handle = handleIn(await ada.call("files__read_text_file", at("log.txt")));
  const UNKNOWN = "You have no result with this handle";

  expect(textOf(await ada.call("tool_result", { handle }))).toContain("0 € ok");
  for (const other of [bob, running, await issue(running, { user: "ada" })]) {
    expect(textOf(await other.call("tool_result", { handle }))).toContain(UNKNOWN);
    expect(
      textOf((await other.api("POST", "/scripts", { code: `return readResult("${handle}")` })).body),
    ).toContain(UNKNOWN);
  }
  // What a script makes of a result has the same budget, and is lost with the same tool.
  const code = `console.log("a note"); return readResult("${handle}")`;
  const copy = (await ada.api("POST", "/scripts", { code })).body;
  expect(copy.content[1].text).toBe("Logs:\na note");
  await running.api("PUT", "/profiles/default", { deny: ["files/read_text_file"] });
  for (const kept of [handle, handleIn(copy)])
    expect(textOf(await ada.call("tool_result", { handle: kept }))).toContain(UNKNOWN);
});

test("a result that cannot be kept still gives its beginning, and says that the call ran", async () => {
  const { server, at } = files({ max_result_tokens: BUDGET });
  const running = await toolyard({ servers: { files: server }, settings: { storage_quota: 1 } });
  await running.call("files__read_text_file", at("rows.json"));

  expect(textOf(await running.call("files__read_text_file", at("rows.json")))).toMatch(
    /The call ran, but the rest could not be kept.*storage_quota.*It begins:\n\{/s,
  );
});

test("with no budget nothing is listed for one, and in chat the model can read on", async () => {
  const plain = fixture("plain", { max_result_tokens: 500 });
  const { running, say } = await chatting({ plain, free: fixture("plain") });
  const namesAt = async (path) =>
    (await (await client("SDK 1", running.url + path)).listTools()).tools.map(({ name }) => name);

  expect(await namesAt("/mcp/servers/free")).not.toContain("tool_result");
  expect(await namesAt("/mcp/servers/plain")).toContain("tool_result");
  const first = await say({ model: "local" }, [
    [call("plain__echo", { rows: rows.slice(0, 200) })],
    "Large.",
  ]);
  const [handle] = /r_\w+/.exec(first.asked[1].outputs[0].replace("tool_result", ""));
  const second = await say({ model: "local" }, [
    [call("tool_result", { handle, select: "length(rows)" })],
    "200.",
  ]);
  expect(second.asked[1].outputs).toEqual(["200"]);
});
