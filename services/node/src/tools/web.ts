import { Failure } from "@toolyard/base";
import { z } from "zod";
import type { Exa } from "../web/exa.ts";
import { inTime } from "../web/in-time.ts";
import type { Jina } from "../web/jina.ts";
import { bounded, defineTool, type Tool } from "./tool.ts";

const SECONDS = 60;

export function webSearchTool(service: Exa): Tool {
  return defineTool({
    name: "web_search",
    description: "Search the web. It gives each result's title, URL and an excerpt.",
    effect: "reads_web",
    takesPaths: false,
    input: {
      query: z.string().trim().min(1).max(2000).describe("A description of the page that you want."),
      max_results: z.int().min(1).max(25).default(8),
    },
    run: ({ query, max_results }, { signal }) =>
      inTime(service.name, SECONDS, signal, (limited) => service.search(query, max_results, limited)).then(
        bounded,
      ),
  });
}

export function readUrlTool(service: Exa | Jina): Tool {
  return defineTool({
    name: "read_url",
    description: `Read a public web page as Markdown. ${service.name} fetches it, so it cannot be a private address.`,
    effect: "reads_web",
    takesPaths: false,
    input: { url: z.string().max(8192).describe("It starts with http:// or https://.") },
    async run({ url: text }, { signal }) {
      const url = URL.parse(text);
      if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
        throw new Failure(
          "invalid",
          "url must start with http:// or https://, and hold no user or password.",
        );
      }
      return bounded(await inTime(service.name, SECONDS, signal, (limited) => service.read(url, limited)));
    },
  });
}
