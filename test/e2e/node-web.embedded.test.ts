import { readFileSync } from "node:fs";
import { text as textOfStream } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { listen } from "../fixtures/loopback.mjs";
import { serveModels } from "../fixtures/models.mjs";
import { sdk1Http } from "../fixtures/sdk-handlers.mjs";
import { DIRECTORIES, toolNode } from "./node-harness.ts";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** The two tools of Exa's MCP server, which here answer with their arguments. */
function createExa() {
  const server = new McpServer({ name: "exa", version: "1" });
  const echo = (args) => ({
    content: [{ type: "text", text: JSON.stringify(args) }],
    isError: args.query === "fail",
  });
  const search = { query: z.string(), numResults: z.number().optional() };
  const fetch = { urls: z.array(z.string()), maxCharacters: z.number().optional() };
  server.registerTool("web_search_exa", { inputSchema: search }, echo);
  server.registerTool("web_fetch_exa", { inputSchema: fetch }, echo);
  return server;
}

test.each([undefined, "exa-key"])("Exa searches and reads pages, with the key %s", async (api_key) => {
  const exa = await listen(sdk1Http(createExa).handle);
  const { done, refused } = await toolNode(["--tools", "web_search,read_url"], {
    settings: { search: { fetch_provider: "exa_mcp", exa_mcp: { base_url: exa.url, api_key } } },
  });
  expect(JSON.parse(await done("web_search", { query: "a & b" }))).toEqual({ query: "a & b", numResults: 8 });
  expect(JSON.parse(await done("read_url", { url: "https://example.com" })).urls).toEqual([
    "https://example.com/",
  ]);
  expect(await refused("web_search", { query: "fail" })).toMatch(/^Exa .* failed/);
  expect(new Set(exa.requests.map(({ headers }) => headers["x-api-key"]))).toEqual(new Set([api_key]));
});

test("Jina reads a page as Markdown, within a bound", async () => {
  const jina = await listen(
    async (request, response) => {
      const page = new URLSearchParams(await textOfStream(request)).get("url") ?? request.url.slice(1);
      if (page.endsWith("/busy"))
        return response.writeHead(429).end(`Too many for ${request.headers.authorization}`);
      response.end(page.endsWith("/long") ? "é".repeat(200_000) : `# ${page}`);
    },
    { path: "/" },
  );
  const { done, refused, toolNames } = await toolNode(["--tools", "read_url"], {
    settings: { search: { jina: { base_url: jina.url, api_key: "jina-key" } } },
  });
  const read = (path) => done("read_url", { url: `https://example.com/${path}` });
  expect(await toolNames()).toEqual(["read_url"]);
  expect(await read("a b?c=d")).toBe("# https://example.com/a%20b?c=d");
  expect(await read("#/route")).toBe("# https://example.com/#/route");
  expect(await read("long")).toBe(`${"é".repeat(50_000)}\n[Cut at 50000 characters.]`);
  expect(await refused("read_url", { url: "https://example.com/busy" })).toMatch(
    /HTTP 429: Too many for Bearer \*+$/,
  );
  expect(await refused("read_url", { url: "file:///notes.txt" })).toContain("must start with http");
  expect(jina.requests).toHaveLength(4);
});

test("a page that refused Jina is an error, though Jina answers 200", async () => {
  const warning = "Warning: Target URL returned error 404: Not Found";
  const page = (warnings, content) =>
    `Title: Docs\n\nURL Source: https://example.com/\n\n${warnings}\n\nMarkdown Content:\n${content}\n`;
  const pages = {
    gone: page(`Published Time: today\n\n${warning}\nWarning: This is a cached snapshot.`, "No such page"),
    quoting: page("Warning: This is a cached snapshot.", page(warning, "An example")),
  };
  const jina = await listen(({ url }, response) => response.end(pages[url.split("/").at(-1)]), { path: "/" });
  const { done, refused } = await toolNode(["--tools", "read_url"], {
    settings: { search: { jina: { base_url: jina.url } } },
  });
  expect(await refused("read_url", { url: "https://example.com/gone" })).toContain(
    "the page answered HTTP 404: Not Found. No such page",
  );
  expect(await done("read_url", { url: "https://example.com/quoting" })).toBe(pages.quoting);
});

test.each(["openai", "openai-compatible"])(
  "%s makes an image, which is saved under the path rules",
  async (type) => {
    const { url, asked } = await serveModels(() => PNG);
    const { wire, refused, at } = await toolNode(["--tools", "image_generate", ...DIRECTORIES], {
      settings: {
        providers: { art: { type, base_url: url, api_key: "key" } },
        image: { provider: "art", model: "painter" },
      },
    });
    expect(await refused("image_generate", { prompt: "A dot", output_path: "../docs/a.png" })).toContain(
      "--write-dir",
    );
    const { content } = await wire.call("image_generate", {
      prompt: "A dot",
      size: "1x1",
      output_path: "a.png",
    });
    expect(content[1]).toEqual({ type: "image", data: PNG, mimeType: "image/png" });
    expect(readFileSync(at("work/a.png"), "base64")).toBe(PNG);
    expect(asked).toMatchObject([{ body: { model: "painter", prompt: "A dot", size: "1x1" } }]);
  },
);

test("a tool whose provider is misconfigured is skipped with a warning", async () => {
  const node = await toolNode(["--tools", "web_search,read_url,image_generate,shell"], {
    settings: {
      search: { provider: "bing", jina: { base_url: "reader" } },
      providers: { art: { type: "anthropic", api_key: "key" } },
      image: { provider: "art", model: "painter" },
    },
  });
  expect(await node.toolNames()).toEqual(["shell"]);
  for (const why of ["search.provider must be", "search.jina.base_url must be", "has no image models"]) {
    expect(node.stderr).toContain(why);
  }
});
