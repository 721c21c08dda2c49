import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Audit } from "../../core/identity/audit.ts";
import { type Authenticator, OPERATOR, SERVICE_PREFIX } from "../../core/identity/authenticator.ts";
import {
  affinityOf,
  isAdmin,
  latestExpiryFrom,
  owns,
  type Principal,
  SCOPES,
} from "../../core/identity/principal.ts";
import type { Token } from "../../core/identity/tokens.ts";
import { foldName } from "../../core/identity/users.ts";
import type { Conversations } from "../../core/servers/views/conversations.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";
import {
  apiRoute,
  createRoutes,
  jsonBody,
  jsonReply,
  NextPage,
  noContent,
  PageQuery,
} from "../../inbound/http/routes.ts";
import { type IssueTokenDeps, issueToken, NewToken } from "./issue-token.ts";

const TokenSchema = z
  .object({
    id: z.string(),
    user: z.string().optional(),
    service: z.string().optional(),
    label: z.string().optional(),
    client: z.string().optional().describe("For a client that was connected through OAuth, its client_id."),
    scopes: z.array(z.enum(SCOPES)),
    profile: z.string().optional(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().optional(),
    lastUsedAt: z.iso.datetime().optional().describe("To the minute."),
  })
  .openapi("Token");

const listTokens = apiRoute("get", "/tokens", {
  summary: "List your tokens and connected clients; for an admin, everyone's",
  request: {
    query: PageQuery.extend({
      q: z.string().max(200).optional().describe("A part of the label or of the owner's name, in any case."),
      own: z.literal("true").optional().describe("Lists only an admin's own."),
    }),
  },
  responses: jsonReply(
    200,
    z.object({ tokens: z.array(TokenSchema), next: NextPage }),
    "The tokens, oldest first and without their secrets",
  ),
});

const createToken = apiRoute("post", "/tokens", {
  summary: "Create a token: for anyone with the admin scope, or for yourself with approve",
  request: { body: jsonBody(NewToken) },
  responses: jsonReply(
    201,
    TokenSchema.extend({ token: z.string(), warnings: z.array(z.string()) }),
    "The token, whose secret is never shown again",
  ),
});

const revokeToken = apiRoute("delete", "/tokens/{id}", {
  summary: "Revoke one of your tokens; for an admin, anyone's",
  request: { params: z.object({ id: z.string() }) },
  responses: noContent("It no longer works, on any replica"),
});

export interface TokenRoutesDeps extends IssueTokenDeps {
  authenticator: Authenticator;
  views: Views;
  conversations: Conversations;
  audit: Audit;
}

export function tokenRoutes(deps: TokenRoutesDeps) {
  const { tokens, users, authenticator, views, conversations, audit } = deps;

  async function show(token: Token): Promise<z.infer<typeof TokenSchema>> {
    const { id, owner, label, scopes, profile } = token;
    const whose = owner.startsWith(SERVICE_PREFIX)
      ? { service: owner.slice(SERVICE_PREFIX.length) }
      : { user: owner === OPERATOR ? owner : (await users.find(owner))?.name };
    const times = {
      createdAt: isoTime(token.createdAt),
      expiresAt: isoTime(token.expiresAt),
      lastUsedAt: isoTime(token.lastUsedAt),
    };
    return { id, ...whose, label, client: token.client?.id, scopes, profile, ...times };
  }

  async function searchFor(text: string, principal: Principal): Promise<(token: Token) => boolean> {
    const hasText = (name: string): boolean => foldName(name).includes(foldName(text));
    const known = isAdmin(principal) ? await users.stored.all("all", "") : [principal];
    const names = new Map(known.map(({ id, name }) => [id, name]));
    return ({ label = "", owner }) => hasText(label) || hasText(names.get(owner) ?? owner);
  }

  async function warningsAbout({ id, scopes }: Token): Promise<string[]> {
    // A token with a very short life may have expired already.
    const principal = await authenticator.principalOf(`token:${id}`).catch(() => undefined);
    if (!principal?.profiles.length || !scopes.includes("call") || !(await views.open(principal)).isEmpty)
      return [];
    const names = principal.profiles.map(({ name }) => name);
    const why = names.includes("")
      ? "its owner has no profile, or that is gone"
      : `nothing is allowed by ${names.map((name) => `"${name}"`).join(" and ")}`;
    return [`This token sees no tools: ${why}.`];
  }

  return createRoutes()
    .openapi(listTokens, async (c) => {
      const { principal } = c.var;
      const { q, own, ...paging } = c.req.valid("query");
      const matches = q ? await searchFor(q, principal) : () => true;
      const options = { ...paging, where: (token: Token) => maySee(principal, token) && matches(token) };
      const { items, next } = await tokens.page(
        isAdmin(principal) && !own ? undefined : principal.id,
        options,
      );
      return c.json({ tokens: await Promise.all(items.map(show)), next }, 200);
    })
    .openapi(createToken, async (c) => {
      const { token, secret } = await issueToken(deps, c.var.principal, c.req.valid("json"));
      const shown = await show(token);
      await audit.recordChange(c.var.principal, "token.create", token.id, shown);
      const warnings = await warningsAbout(token);
      if ((token.expiresAt ?? 0) >= (latestExpiryFrom(c.var.principal) ?? Number.POSITIVE_INFINITY))
        warnings.push(
          `This token expires at ${shown.expiresAt}, as it cannot outlast the token that made it.`,
        );
      return c.json({ ...shown, token: secret, warnings }, 201, {
        "cache-control": "no-store",
      });
    })
    .openapi(revokeToken, async (c) => {
      const token = await tokens.find(c.req.valid("param").id);
      if (!token || !maySee(c.var.principal, token))
        throw new Failure("not_found", "There is no token with this id.");
      await tokens.revokeWithChildren(token);
      await conversations.tryToEnd(affinityOf({ credential: `token:${token.id}` }));
      await audit.recordChange(c.var.principal, "token.revoke", token.id, await show(token));
      return c.body(null, 204);
    });
}

function maySee(principal: Principal, { id, owner }: Token): boolean {
  return isAdmin(principal) || owns(principal, { id: owner, credential: `token:${id}` });
}
