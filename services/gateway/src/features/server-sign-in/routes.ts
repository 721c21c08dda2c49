import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { isAdmin } from "../../core/identity/principal.ts";
import { apiRoute, createRoutes, jsonBody, jsonContent, jsonReply } from "../../inbound/http/routes.ts";
import type { ServerSignIns } from "./server-sign-ins.ts";
import { SignInStatus } from "./status.ts";

export const CALLBACK_PATH = "/oauth/callback";

const params = z.object({ name: z.string().min(1) });

const listSignIns = apiRoute("get", "/sign-ins", {
  summary: "Show your sign-ins to servers",
  scope: "call",
  request: { query: z.object({ server: z.string().optional() }) },
  responses: jsonReply(200, z.object({ signIns: z.array(SignInStatus) }), "No token is ever shown"),
});

const startSignIn = apiRoute("post", "/servers/{name}/sign-in", {
  summary: "Start a sign-in to a server",
  scope: "call",
  request: {
    params,
    body: jsonContent(
      z.strictObject({
        callbackPort: z
          .int()
          .min(1)
          .max(65_535)
          .optional()
          .describe("Has the issuer call http://127.0.0.1:<port>/callback, and not the gateway."),
      }),
      "Where to be called back",
    ),
  },
  responses: jsonReply(
    200,
    z.object({ url: z.string(), redirectUri: z.string() }),
    "The page to open in a browser",
  ),
});

const finishSignIn = apiRoute("post", "/sign-ins", {
  summary: "Finish a sign-in that was called back on a port of your own",
  scope: "call",
  request: {
    body: jsonBody(
      z.strictObject({ callback: z.record(z.string(), z.string()).describe("The callback's query.") }),
    ),
  },
  responses: jsonReply(
    200,
    z.object({ server: z.string(), scopes: z.array(z.string()) }),
    "What was granted",
  ),
});

const signOut = apiRoute("delete", "/servers/{name}/sign-in", {
  summary: "Remove your grant for a server, and have it revoked",
  scope: "call",
  request: { params, query: z.object({ revoke: z.enum(["true", "false"]).default("true") }) },
  responses: jsonReply(
    200,
    z.object({ hadGrant: z.boolean(), revoked: z.boolean(), warning: z.string().optional() }),
    "What was done",
  ),
});

export function serverSignInRoutes(signIns: ServerSignIns) {
  return createRoutes()
    .openapi(listSignIns, async (c) =>
      c.json({ signIns: await signIns.statuses(c.var.principal, c.req.valid("query").server) }, 200),
    )
    .openapi(startSignIn, async (c) => {
      const { principal, baseUrl, hasCookie } = c.var;
      const { callbackPort } = c.req.valid("json");
      const redirectUri = callbackPort
        ? `http://127.0.0.1:${callbackPort}/callback`
        : baseUrl && baseUrl + CALLBACK_PATH;
      if (!redirectUri) throw new Failure("invalid", "Give a callbackPort: this gateway has no port.");
      const { name } = c.req.valid("param");
      const isBound = callbackPort !== undefined || hasCookie;
      // Whoever finishes an unbound sign-in gives their access to its starter, so only an admin may start one.
      const url =
        isBound || isAdmin(principal)
          ? await signIns.start(principal, name, redirectUri, isBound)
          : await signIns.link(principal, name, baseUrl ?? "");
      return c.json({ url, redirectUri }, 200);
    })
    .openapi(finishSignIn, async (c) => {
      const { server, scopes } = (await signIns.finish(c.req.valid("json").callback, c.var.principal)).grant;
      return c.json({ server, scopes }, 200);
    })
    .openapi(signOut, async (c) => {
      const revokes = c.req.valid("query").revoke === "true";
      return c.json(await signIns.signOut(c.var.principal, c.req.valid("param").name, revokes), 200);
    });
}
