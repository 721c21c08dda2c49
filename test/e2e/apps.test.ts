import { InMemoryTransport } from "@modelcontextprotocol/client";
import { App } from "@modelcontextprotocol/ext-apps";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { expect, test } from "vitest";
import { chatting } from "./chat-harness.ts";
import { client, fixture, openWire, textOf, toolyard } from "./harness.ts";

const capabilities = {
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};
const app = (name) => fixture("app", { args: [name] });
const namesIn = (tools) => tools.map(({ name }) => name).sort();

/** The extension's own view and host bridge, joined without a browser. */
async function viewIn(host) {
  const [ofView, ofHost] = InMemoryTransport.createLinkedPair();
  await new AppBridge(host, { name: "host", version: "1" }, { serverTools: {} }).connect(ofHost);
  const view = new App({ name: "view", version: "1" }, {}, { autoResize: false });
  await view.connect(ofView);
  return view;
}

test.each(["SDK 2 legacy", "SDK 2 modern"])(
  "in a %s host, a view calls its server's tools by their own names",
  async (kind) => {
    const { url } = await toolyard({ servers: { counter: app("counter"), other: fixture("plain") } });
    const host = await client(kind, `${url}/mcp`, { capabilities });
    const { tools } = await host.listTools();
    const { resourceUri } = tools.find(({ name }) => name === "counter__show")._meta.ui;
    const view = await viewIn(host);

    expect((await host.readResource({ uri: resourceUri })).contents[0].text).toBe("<h1>counter</h1>");
    expect(textOf(await view.callServerTool({ name: "increment" }))).toBe("counter 1");
    expect(textOf(await host.callTool({ name: "counter__show" }))).toBe("A view of 1.");

    // A host looks a view's call up in the list, and keeps these from its model.
    const ownNames = tools.filter(({ name }) => !name.includes("__"));
    expect(namesIn(ownNames)).toEqual(["increment", "show"]);
    for (const { _meta } of ownNames) expect(_meta.ui).toEqual({ visibility: ["app"] });
    for (const name of ["reset", "echo"])
      await expect(view.callServerTool({ name })).rejects.toThrow("Unknown tool");
  },
);

test("a client with no UI gets the server's plain form, and no model sees a tool that is for views", async () => {
  const { running, say } = await chatting({ counter: app("counter") });
  const { url, api, call } = running;

  for (const [route, prefix] of [
    ["/mcp", "counter__"],
    ["/mcp/servers/counter", ""],
  ]) {
    const wire = await openWire("legacy", url + route);
    const tools = await wire.tools();
    expect(namesIn(tools)).toEqual([`${prefix}reset`, `${prefix}show`]);
    expect(JSON.stringify(tools)).not.toContain("ui://");
    expect(textOf(await wire.call(`${prefix}show`))).toBe("The counter is at 0.");
  }
  expect(textOf(await call("counter__show"))).toBe("The counter is at 0.");
  expect((await api("GET", "/tools/search?q=adds+one")).body.tools).toEqual([]);
  expect(JSON.stringify((await say({ model: "local" }, ["Hello."])).asked)).not.toContain("increment");

  const deferred = await openWire("legacy", `${url}/mcp?discovery=deferred`);
  expect(
    (await deferred.call("tool_search", { names: ["counter__increment"] })).structuredContent.tools,
  ).toEqual([]);
  expect(await deferred.call("tool_call", { name: "counter__increment" })).toMatchObject({ isError: true });
  expect((await deferred.request("tools/call", { name: "increment" })).error.message).toBe(
    'Unknown tool "increment".',
  );
});

test("a deferred list still holds what a host needs to show a view and serve it", async () => {
  const { url } = await toolyard({ servers: { counter: app("counter") } });
  const wire = await openWire("modern", `${url}/mcp?discovery=deferred`, { capabilities });

  expect(namesIn(await wire.tools())).toEqual(
    expect.arrayContaining(["counter__show", "increment", "tool_search"]),
  );
  expect(textOf(await wire.call("increment"))).toBe("counter 1");
});

test("where two apps have one tool, a view reaches the app that is open, and is never guessed for", async () => {
  const { url } = await toolyard({ servers: { one: app("one"), two: app("two") } });
  const wire = await openWire("legacy", `${url}/mcp`, { capabilities });

  await wire.call("two__show");
  expect(textOf(await wire.call("increment"))).toBe("two 1");

  await wire.call("one__show");
  expect(textOf(await wire.call("increment"))).toContain('The apps of "one" and "two" each have a tool');
  expect(textOf(await wire.call("two__show"))).toBe("A view of 1.");
});
