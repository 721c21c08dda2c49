import { expect, test } from "vitest";
import { CLIENT_KINDS, client, fixture, openWire, toolyard } from "./harness.ts";
import { ERAS, openListener, showcase } from "./pairings.ts";

/** Two servers with the same prompt, resources and template. */
async function twins() {
  const servers = {
    left: await showcase("left", { isolation: "shared" }),
    right: await showcase("right", { era: "modern", transport: "http" }),
  };
  const running = await toolyard({ servers });
  return { ...running, mcp: `${running.url}/mcp` };
}

const read = async (connected, uri) => (await connected.readResource({ uri })).contents[0];

test.each(CLIENT_KINDS)("F5: %s reaches both of two servers whose names and URIs clash", async (kind) => {
  const connected = await client(kind, (await twins()).mcp);
  const { prompts } = await connected.listPrompts();
  const { resources } = await connected.listResources();
  const { resourceTemplates } = await connected.listResourceTemplates();
  const { tools } = await connected.listTools();

  expect(prompts.map(({ name }) => name)).toEqual(["left__greet", "right__greet"]);
  expect(new Set(resources.map(({ uri }) => uri)).size).toBe(6);
  for (const [index, name] of ["left", "right"].entries()) {
    const { messages } = await connected.getPrompt({ name: `${name}__greet`, arguments: { who: "you" } });
    expect(messages[0].content.text).toBe(`${name} greets you`);

    const [readme, , own] = resources.slice(index * 3);
    expect(await read(connected, readme.uri)).toEqual({ uri: readme.uri, text: `${name} has note://readme` });
    expect(own.uri).toBe(`note://only-${name}`);

    const [page, unique] = resourceTemplates.slice(index * 2).map(({ uriTemplate }) => uriTemplate);
    expect((await read(connected, page.replace("{number}", "7"))).text).toBe(`${name} has note://page/7`);
    expect(unique).toBe(`${name}://{path}`);

    for (const uri of ["note://readme", "note://page/8", `${name}://deep`]) {
      const { content } = await connected.callTool({ name: `${name}__link`, arguments: { uri } });
      expect((await read(connected, content[0].uri)).text).toBe(`${name} has ${uri}`);
    }

    const { resourceUri } = tools.find((tool) => tool.name === `${name}__app`)._meta.ui;
    expect(resourceUri).toMatch(/^ui:\/\//);
    expect((await read(connected, resourceUri)).text).toBe(`${name} has ui://app/view`);

    const complete = async (ref) =>
      (await connected.complete({ ref, argument: { name: "who", value: "y" } })).completion.values;
    expect(await complete({ type: "ref/prompt", name: `${name}__greet` })).toEqual([`${name} greet y`]);
    expect(await complete({ type: "ref/resource", uri: page })).toEqual([`${name} note://page/{number} y`]);

    expect(connected.getInstructions()).toContain(`<server name="${name}">\nAsk ${name} first.\n</server>`);
  }
  await expect(read(connected, "note://readme")).rejects.toThrow("Several servers have this resource");
});

test.each(ERAS)(
  "a %s client subscribes to one of two identical servers' resources, and is notified by that URI",
  async (era) => {
    const { mcp, call } = await twins();
    const uri = "toolyard://right/note://readme";
    const { received } = await openListener(era, mcp, [uri]);

    await call("left__touch", { uri: "note://readme" });
    await call("right__touch", { uri: "note://readme" });

    await expect.poll(() => received.map(({ params }) => params.uri)).toEqual([uri]);
  },
);

test("a server's own route has its own names, URIs and instructions", async () => {
  const connected = await client("SDK 1", `${(await twins()).mcp}/servers/left`);

  expect(connected.getInstructions()).toBe("Ask left first.");
  expect((await connected.listPrompts()).prompts.map(({ name }) => name)).toEqual(["greet"]);
  expect(await read(connected, "note://readme")).toEqual({
    uri: "note://readme",
    text: "left has note://readme",
  });
});

test.each(ERAS)("a long list comes to a %s client in pages that add up to the whole", async (era) => {
  const { url } = await toolyard({ servers: { many: fixture("many", { args: ["2500"] }) } });
  const wire = await openWire(era, `${url}/mcp?discovery=eager`);
  const names = [];
  let pages = 0;
  for (let cursor: unknown; pages === 0 || cursor; pages++) {
    const page = await wire.result("tools/list", { cursor });
    names.push(...page.tools.map(({ name }) => name));
    cursor = page.nextCursor;
  }

  expect(pages).toBe(3);
  expect(names).toEqual(Array.from({ length: 2500 }, (_, index) => `many__tool_${index}`));
  expect((await wire.request("tools/list", { cursor: "made up" })).error.code).toBe(-32602);
});
