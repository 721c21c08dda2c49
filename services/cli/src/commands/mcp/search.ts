import { type ApiClient, bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { print, printJson, printStderr, warn } from "../../output/print.ts";
import { usageOf } from "./tool-usage.ts";

type SearchFlags = ClientFlags & { server?: string; limit?: string };

export async function search(words: string[], flags: SearchFlags): Promise<void> {
  const { server, limit } = flags;
  const { tools } = await withApi(flags, async (api, isLocal) => {
    if (isLocal) await discoverUnlisted(api, server);
    return bodyOf(api.tools.search.$get({ query: { q: words.join(" "), server, limit } }));
  });
  if (flags.json) return printJson({ tools });
  if (tools.length === 0) return printStderr("No tool matches.");
  print(tools.map((tool) => `${tool.server} ${usageOf({ ...tool, name: tool.originalName })}`).join("\n\n"));
}

/** A gateway inside this process knows only the stored tool lists, so servers without one are contacted first. */
async function discoverUnlisted(api: ApiClient, only: string | undefined): Promise<void> {
  const { servers } = await bodyOf(api.servers.$get());
  const unknown = servers.filter(({ name, tools }) => tools === undefined && name === (only ?? name));
  const tried = unknown.map(({ name }) => bodyOf(api.servers[":name"].refresh.$post(nameParam(name))));
  for (const { name, error } of await Promise.all(tried)) {
    if (error) warn(`"${name}" was not searched. ${error}`);
  }
}
