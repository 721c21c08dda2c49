import { hash, randomBytes } from "node:crypto";
import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { isLoopback } from "@toolyard/http-server";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Context } from "hono";
import { html } from "hono/html";
import type { Audit } from "../../core/identity/audit.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Tokens } from "../../core/identity/tokens.ts";
import { refusalOf, scopesOf, type User, type Users } from "../../core/identity/users.ts";
import type { BrowserSessions } from "../../inbound/auth/browser-sessions.ts";
import { asPage, baseOf, createPageRoutes, page } from "../../inbound/auth/pages.ts";
import type { AddClient } from "../../inbound/http/client.ts";
import { type AppEnv, linkBaseOf } from "../../inbound/http/context.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";

const PATH = "/invitation";
const LINK_MS = 7 * 86_400_000;
/** An invited person has no other way to sign in, so their browser stays signed in for long. */
const SESSION_SECONDS = 90 * 86_400;

const inviteUser = apiRoute("post", "/users/{name}/invitation", {
  summary: "Make a link that signs one browser in as the user; it replaces any earlier one",
  scope: "admin",
  request: { params: z.object({ name: z.string() }) },
  responses: jsonReply(
    201,
    z.object({ url: z.string(), expiresAt: z.iso.datetime(), warnings: z.array(z.string()) }),
    "The link, which works once",
  ),
});

export interface InvitationsDeps {
  store: Store;
  settings: Settings;
  users: Users;
  tokens: Tokens;
  authenticator: Authenticator;
  sessions: BrowserSessions;
  addClient: AddClient;
  audit: Audit;
  log: Logger;
}

/** Single-use links with which a colleague signs in, so that nobody has to send them a token. */
export function createInvitations(deps: InvitationsDeps) {
  const { store, settings, users, tokens, authenticator, sessions, addClient, audit, log } = deps;
  users.disableListeners.push((user) => store.delete(keyOf(user)));

  async function invitedBy(c: Context<AppEnv>): Promise<{ user: User; digest: string }> {
    const [id = "", secret = ""] = (c.req.query("code") ?? "").split(".");
    const [user, digest] = [await users.stored.get(id), hash("sha256", secret)];
    if (user && !refusalOf(user) && (await store.get(keyOf(user))) === digest) return { user, digest };
    throw notValid();
  }

  const api = createRoutes().openapi(inviteUser, async (c) => {
    const user = await users.getByName(c.req.valid("param").name);
    if (user.source === "oidc")
      throw new Failure("conflict", `"${user.name}" signs in at the identity provider.`);
    if (refusalOf(user)) throw new Failure("conflict", `"${user.name}" is disabled. Enable them first.`);
    const secret = randomBytes(32).toString("base64url");
    await store.set(keyOf(user), hash("sha256", secret), LINK_MS);
    await audit.recordChange(c.var.principal, "user.invite", user.name);
    const url = `${linkBaseOf(c, settings)}${PATH}?code=${user.id}.${secret}`;
    const warnings = isLoopback(new URL(url).hostname)
      ? ["This link works only on this machine. Give the gateway a public URL, with --public-url."]
      : [];
    const expiresAt = isoTime(Date.now() + LINK_MS);
    return c.json({ url, expiresAt, warnings }, 201, { "cache-control": "no-store" });
  });

  const pages = createPageRoutes(log)
    // Chat programs open a link to preview it, so only the button uses it up.
    .get(PATH, asPage, async (c) => {
      const { user } = await invitedBy(c);
      const form = html`<p>This link signs one browser in as <b>${user.name}</b>. Open it in the browser that you work in.</p>
<form method="post"><button>Sign in</button></form>`;
      return c.html(page("Welcome to Toolyard", form));
    })
    .post(PATH, asPage, async (c) => {
      const { user, digest } = await invitedBy(c);
      // The session stands for a token, so that it shows among the person's tokens and can be revoked there.
      const { token } = await tokens.create({
        owner: user.id,
        label: "A browser, by invitation",
        scopes: scopesOf(user),
        isBrowser: true,
        expiresAt: Date.now() + SESSION_SECONDS * 1000,
      });
      if (!(await store.compareAndSet(keyOf(user), digest, undefined))) {
        await tokens.revoke([token]);
        throw notValid();
      }
      const principal = await authenticator.principalOf(`token:${token.id}`);
      await sessions.open(c, principal.credential, SESSION_SECONDS);
      await audit.recordChange(addClient(c, principal), "browser.sign-in", user.name);
      return c.redirect(`${baseOf(c)}/`, 303);
    });
  async function isPendingFor(user: User): Promise<boolean> {
    return (await store.get(keyOf(user))) !== undefined;
  }

  return { api, pages, isPendingFor };
}

function keyOf({ id }: User): string {
  return `invitation:${id}`;
}

function notValid(): Failure {
  return new Failure(
    "not_found",
    "This link has been used or replaced, or has expired. Ask an admin for a new one.",
  );
}
