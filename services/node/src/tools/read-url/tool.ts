import { Failure } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { z } from "zod";
import { defineTool, type Tool, type ToolDependencies, truncateOutput } from "../../toolkit/tool.ts";
import { Exa } from "../../web/exa.ts";
import { withTimeout } from "../../web/with-timeout.ts";
import { Jina } from "./jina.ts";

const TIMEOUT_SECONDS = 60;
const URL_RULE = "url must start with http:// or https://, and hold no user or password.";

export function createTool({ settings: { search }, env, upstreams }: ToolDependencies): Tool {
  const { fetchProvider: provider } = search;
  if (provider !== "jina" && provider !== "exa_mcp")
    throw new ConfigError("search.fetch_provider must be jina or exa_mcp");
  const reader = provider === "jina" ? new Jina(search.jina, env) : new Exa(search.exa, env, upstreams);
  return defineTool({
    name: "read_url",
    description: `Read a public web page as Markdown. ${reader.name} fetches it, so it cannot be a private address.`,
    effect: "reads_web",
    takesPaths: false,
    disclosure: `read_url sends its URLs to ${reader.name}.`,
    input: { url: z.string().max(8192).describe("It starts with http:// or https://.") },
    async run({ url: text }, { signal }) {
      const url = URL.parse(text);
      if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
        throw new Failure("invalid", URL_RULE);
      return truncateOutput(
        await withTimeout(reader.name, TIMEOUT_SECONDS, signal, (limited) => reader.read(url, limited)),
      );
    },
  });
}
