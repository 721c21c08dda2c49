import { z } from "@hono/zod-openapi";
import type { Store } from "@toolyard/store";
import type { LiveUpdates } from "../../core/identity/live-updates.ts";
import type { Tokens } from "../../core/identity/tokens.ts";
import type { User, Users } from "../../core/identity/users.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";
import type { McpExtension } from "../../inbound/mcp/service.ts";

const CLIENT_KEY = "first-client";
/** A gateway with this many users is not new, whether or not any of them can sign in yet. */
const MANY_USERS = 20;

const showFirstSteps = apiRoute("get", "/first-steps", {
  summary: "Say which of a new gateway's three steps are done",
  scope: "admin",
  responses: jsonReply(
    200,
    z.object({
      server: z.boolean().describe("There is a server besides the bundled default."),
      client: z.boolean().describe("An MCP client has connected."),
      teammate: z.boolean().describe("A user has an invitation or a token, or is the identity provider's."),
    }),
    "The steps",
  ),
});

export interface FirstStepsDeps {
  store: Store;
  users: Users;
  tokens: Tokens;
  servers: Servers;
  loader: ServerLoader;
  updates: LiveUpdates;
}

/** Works out how far a new gateway has been set up. */
export function createFirstSteps(deps: FirstStepsDeps, isInvited: (user: User) => Promise<boolean>) {
  const { store, users, tokens, servers, loader, updates } = deps;
  let hasNotedClient = false;

  async function noteClient(): Promise<void> {
    hasNotedClient = true;
    try {
      if (await store.compareAndSet(CLIENT_KEY, undefined, String(Date.now()))) updates.announce("people");
    } catch {
      // The store reports its own outages, and the next client is noted instead.
      hasNotedClient = false;
    }
  }

  const extendMcp: McpExtension = (service) => {
    if (hasNotedClient) return service;
    return {
      ...service,
      describe(clientName) {
        void noteClient();
        return service.describe(clientName);
      },
    };
  };

  async function canSignIn(user: User): Promise<boolean> {
    return (
      user.source === "oidc" || (await tokens.page(user.id, { limit: 1 })).items.length > 0 || isInvited(user)
    );
  }

  const api = createRoutes().openapi(showFirstSteps, async (c) => {
    const { items, next } = await users.page({ limit: MANY_USERS });
    const server = !loader.servesDefault && servers.all().some(({ entry }) => !entry.node && !entry.manifest);
    const client = (await store.get(CLIENT_KEY)) !== undefined;
    const teammate = next !== undefined || (await Promise.all(items.map(canSignIn))).includes(true);
    return c.json({ server, client, teammate }, 200);
  });
  return { api, extendMcp };
}
