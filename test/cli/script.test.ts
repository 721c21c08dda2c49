import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GATEWAY_SETUPS, mcpCommand, refusal } from "../e2e/cli-harness.ts";
import { fixture } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";

test.each(GATEWAY_SETUPS)("a script is run from a file, saved and removed %s", async (setup) => {
  const { user, mcp } = await mcpCommand(setup, { plain: fixture("plain") });
  const script = (...args) => user.run(["script", ...args]);
  const file = scratch();
  // As Windows Notepad saves it.
  writeFileSync(
    file("a.ts"),
    '\ufeffconsole.log("hi");\r\nconst n: number = args.n ?? 1;\r\nreturn tools.plain.echo({ n }); // done',
  );
  writeFileSync(file("bad.js"), "\r\nawait tools.plain.fail();\r\n");
  writeFileSync(file("schema.json"), '{ "properties": { "n": { "type": "integer" } } }');

  expect(await script(file("a.ts"))).toMatchObject({ code: 0, stdout: '{"n":1}\n', stderr: "Logs:\nhi\n" });
  expect(await script(file("bad.js"))).toMatchObject(refusal(1, "line 2. ToolError: it failed"));
  expect(await script(file("none.js"))).toMatchObject(refusal(2, "Cannot read"));

  expect(await script("save", "echo", file("a.ts"))).toMatchObject(refusal(2, "needs a --description"));
  await script(
    "save",
    "echo",
    file("a.ts"),
    "--description",
    "Echoes",
    "--input-schema",
    file("schema.json"),
  );
  expect((await mcp("run", "scripts", "echo", "n=5")).stdout).toContain('{"n":5}');
  await script("save", "echo", file("bad.js"));
  expect(JSON.parse((await script("show", "echo", "--json")).stdout)).toMatchObject({
    description: "Echoes",
    input_schema: { properties: { n: { type: "integer" } } },
    code: expect.stringContaining("fail"),
  });
  expect((await script("list")).stdout).toMatch(/echo\s+api\s+Echoes/);
  await script("remove", "echo");
  expect((await script("list")).stdout).toContain("No saved scripts");
});
