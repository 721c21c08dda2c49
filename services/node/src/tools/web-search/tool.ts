import { ConfigError } from "@toolyard/config";
import { z } from "zod";
import { defineTool, type Tool, type ToolDependencies, truncateOutput } from "../../toolkit/tool.ts";
import { Exa } from "../../web/exa.ts";
import { withTimeout } from "../../web/with-timeout.ts";

const TIMEOUT_SECONDS = 60;

export function createTool({ settings: { search }, env, upstreams }: ToolDependencies): Tool {
  if (search.provider !== "exa_mcp") throw new ConfigError("search.provider must be exa_mcp");
  const exa = new Exa(search.exa, env, upstreams);
  return defineTool({
    name: "web_search",
    description: "Search the web. It gives each result's title, URL and an excerpt.",
    effect: "reads_web",
    takesPaths: false,
    disclosure: `web_search sends its queries to ${exa.name}.`,
    input: {
      query: z.string().trim().min(1).max(2000).describe("A description of the page that you want."),
      max_results: z.int().min(1).max(25).default(8),
    },
    async run({ query, max_results }, { signal }) {
      const ask = (limited: AbortSignal): Promise<string> => exa.search(query, max_results, limited);
      return truncateOutput(await withTimeout(exa.name, TIMEOUT_SECONDS, signal, ask));
    },
  });
}
