import { createRoute, z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { isAdmin } from "../access/principal.ts";
import type { ServerSignIns } from "../sign-in/server-sign-ins.ts";
import { SignInStatus } from "../sign-in/status.ts";
import { createRoutes, needs } from "./context.ts";
import { bodyOf, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

export const CALLBACK_PATH = "/oauth/callback";

const params = z.object({ name: z.string().min(1) });

const listSignIns = createRoute({
  method: "get",
  path: "/sign-ins",
  summary: "Show your sign-ins to servers",
  middleware: needs("call"),
  request: { query: z.object({ server: z.string().optional() }) },
  responses: {
    200: jsonOf(z.object({ signIns: z.array(SignInStatus) }), "No token is ever shown"),
    ...problems,
  },
});

const startSignIn = createRoute({
  method: "post",
  path: "/servers/{name}/sign-in",
  summary: "Start a sign-in to a server",
  middleware: needs("call"),
  request: {
    params,
    body: jsonOf(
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
  responses: {
    200: jsonOf(z.object({ url: z.string(), redirectUri: z.string() }), "The page to open in a browser"),
    ...problems,
  },
});

const finishSignIn = createRoute({
  method: "post",
  path: "/sign-ins",
  summary: "Finish a sign-in that was called back on a port of your own",
  middleware: needs("call"),
  request: {
    body: bodyOf(
      z.strictObject({ callback: z.record(z.string(), z.string()).describe("The callback's query.") }),
    ),
  },
  responses: {
    200: jsonOf(z.object({ server: z.string(), scopes: z.array(z.string()) }), "What was granted"),
    ...problems,
  },
});

const signOut = createRoute({
  method: "delete",
  path: "/servers/{name}/sign-in",
  summary: "Remove your grant for a server, and have it revoked",
  middleware: needs("call"),
  request: { params, query: z.object({ revoke: z.enum(["true", "false"]).default("true") }) },
  responses: {
    200: jsonOf(
      z.object({ hadGrant: z.boolean(), revoked: z.boolean(), warning: z.string().optional() }),
      "What was done",
    ),
    ...problems,
  },
});

export function signInRoutes(signIns: ServerSignIns) {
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
      // Whoever completed an unbound sign-in would give their access to its starter. An admin could take it anyway.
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
    .openapi(signOut, async (c) =>
      c.json(
        await signIns.signOut(
          c.var.principal,
          c.req.valid("param").name,
          c.req.valid("query").revoke === "true",
        ),
        200,
      ),
    );
}
