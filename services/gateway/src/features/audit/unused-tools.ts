import { z } from "@hono/zod-openapi";
import { singleCatalog } from "@toolyard/catalog";
import { usageScopeOf } from "@toolyard/store";
import type { Servers } from "../../core/servers/state/servers.ts";
import { type Counters, Coverage, Days, readPeriod, readScopes } from "./usage-period.ts";

export const UnusedToolsQuery = z.object({ days: Days });

export const UnusedTools = z.object({
  coverage: Coverage,
  servers: z.array(z.object({ name: z.string(), toolCount: z.number(), unused: z.array(z.string()) })),
  unlisted: z.array(z.string()).describe("The servers whose tools are not known, which are left out."),
});

export type UnusedTools = z.infer<typeof UnusedTools>;

/** The tools that are listed now and had no call in the last days. The server with the most comes first. */
export async function findUnusedTools(
  counters: Counters,
  servers: Servers,
  days: number,
): Promise<UnusedTools> {
  const period = await readPeriod(counters, days);
  const used = await readScopes(counters, period, "tool");
  const found: UnusedTools = { coverage: period.coverage, servers: [], unlisted: [] };
  for (const { name, listing, credentialNeed, state } of servers.all()) {
    if (state === "disabled") continue;
    // A server that needs a credential lists only a placeholder.
    if (!listing || credentialNeed) {
      found.unlisted.push(name);
      continue;
    }
    const tools = [...singleCatalog(listing).tools.values()].map(({ definition }) => definition.name);
    const unused = tools.filter((tool) => !used.has(usageScopeOf("tool", name, tool)));
    if (unused.length > 0) found.servers.push({ name, toolCount: tools.length, unused });
  }
  found.servers.sort((a, b) => b.unused.length - a.unused.length);
  return found;
}
