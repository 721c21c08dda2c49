import { z } from "@hono/zod-openapi";
import { Failure, isFailure, messageOf } from "@toolyard/base";
import { type Authenticator, credentialOf } from "../../core/identity/authenticator.ts";
import { ownProfileNames, type Principal } from "../../core/identity/principal.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { Users } from "../../core/identity/users.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { AnyObject } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply } from "../../inbound/http/routes.ts";
import { Explanation, explainAccess, refusedBecause } from "./explain-access.ts";

const Question = z.strictObject({
  user: z.string(),
  tool: z.string().max(500).describe("server/tool, or the name that clients show."),
  arguments: AnyObject.optional().describe("With these, the rules on arguments are evaluated."),
});

const explain = apiRoute("post", "/access/explain", {
  summary: "Say whether a person may call a tool, and by which rules",
  scope: "admin",
  request: { body: jsonBody(Question) },
  responses: jsonReply(200, Explanation, "The verdict and its reasons; nothing is called"),
});

export interface AccessRoutesDeps {
  authenticator: Authenticator;
  users: Users;
  profiles: Profiles;
  servers: Servers;
  views: Views;
}

export function accessRoutes({ authenticator, users, profiles, servers, views }: AccessRoutesDeps) {
  async function answer(principal: Principal, question: z.infer<typeof Question>): Promise<Explanation> {
    const [serverName, toolName] = split(question.tool);
    const node = servers.find(serverName)?.entry.node;
    const isOwnNode = node?.owner.person === principal.person;
    if (node && !node.shared && !isOwnNode)
      return refusedBecause(`"${serverName}" is someone else's private node.`);
    const unlimited = await views.open({ ...principal, profiles: [] });
    const { listing, credentialNeed } = unlimited.get(serverName);
    const listed = listing?.tools.find(({ name }) => name === toolName);
    const held = await Promise.all(ownProfileNames(principal).map((name) => profiles.get(name)));
    const use = {
      principal,
      profiles: held,
      server: servers.namesOf(serverName),
      tool: listed ?? { name: toolName },
    };
    const explanation = await explainAccess(use, isOwnNode, question.arguments);
    const isUnknown = !listed && listing && !credentialNeed;
    return {
      ...explanation,
      note: isUnknown ? `"${serverName}" offers no tool "${toolName}" at present.` : undefined,
    };
  }

  function split(name: string): [server: string, tool: string] {
    const listed = servers.catalog.tools.get(name);
    if (listed) return [listed.server.name, listed.definition.name];
    const [, server, tool] = /^([^/]+)\/(.+)$/s.exec(name) ?? /^(.+?)__(.+)$/s.exec(name) ?? [];
    if (server && tool) return [server, tool];
    throw new Failure("invalid", "Name the tool as server/tool, such as github/delete_repo.");
  }

  return createRoutes().openapi(explain, async (c) => {
    const question = c.req.valid("json");
    const credential = credentialOf(await users.getByName(question.user), ["call"]);
    try {
      return c.json(await answer(await authenticator.principalOf(credential), question), 200);
    } catch (error) {
      if (!isFailure(error, "unauthenticated")) throw error;
      return c.json(refusedBecause(`They are told: ${messageOf(error)}`), 200);
    }
  });
}
