import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { Hono } from "hono";
import { cors } from "hono/cors";
import type { ServerLoader } from "../core/servers/loading/server-loader.ts";
import { createApi } from "./api.ts";
import { type AuthMiddlewareDeps, authMiddleware } from "./auth/middleware.ts";
import { baseOf } from "./auth/pages.ts";
import { challengeOf, METADATA_PATH, resourceMetadata } from "./auth/resource-metadata.ts";
import { type SignInRoutesDeps, signInRoutes } from "./auth/sign-in-routes.ts";
import type { Feature } from "./feature.ts";
import type { AppEnv, RequestContext } from "./http/context.ts";
import { createFirstChecks, type FirstChecks } from "./http/first-checks.ts";
import { problemResponse, toProblem } from "./http/problems.ts";
import { directMcpListener } from "./mcp/direct-listener.ts";
import type { ServeMcp } from "./mcp/serve.ts";
import { type ProbeDeps, probeRoutes } from "./probes.ts";

interface HttpAppDeps extends ProbeDeps, AuthMiddlewareDeps, SignInRoutesDeps {
  version: string;
  settings: Settings;
  loader: ServerLoader;
  serveMcp: ServeMcp;
}

/** The routes, and the function that answers a server's requests with them. */
export function createHttpApp(
  given: HttpAppDeps,
  features: readonly Feature[],
): { app: Hono<AppEnv>; serveRequest: RequestListener } {
  const { settings, loader, log } = given;
  function refusalOf(c: RequestContext, path: string, error: unknown): Response {
    const [baseUrl, hadToken] = [c.get("baseUrl"), c.req.header("authorization") !== undefined];
    return problemResponse(
      toProblem(error, log, c.get("requestId")),
      baseUrl && challengeOf(settings, baseUrl, path, hadToken),
    );
  }
  const deps = { ...given, firstChecks: createFirstChecks(settings, loader), refusalOf };
  const app = listRoutes(deps, features).onError((error, c) => refusalOf(c, c.req.path, error));
  return { app, serveRequest: directMcpListener(deps, requestListenerOf(app)) };
}

/** Lists every HTTP route in order. Each step applies to the routes that come after it. */
function listRoutes(
  deps: HttpAppDeps & { firstChecks: FirstChecks },
  features: readonly Feature[],
): Hono<AppEnv> {
  const { settings, firstChecks, serveMcp } = deps;
  const app = new Hono<AppEnv>({ strict: false });
  app.route("/", probeRoutes(deps));

  app.use((c, next) => firstChecks(c)?.then(next) ?? next());
  app.get(`${METADATA_PATH}/*`, cors(), (c) => c.json(resourceMetadata(settings, baseOf(c), c.req.path)));
  app.route("/", signInRoutes(deps));
  for (const { publicRoutes } of features) if (publicRoutes) app.route("/", publicRoutes);

  // Clients probe for metadata, and take a 401 here for a fault.
  app.get("/.well-known/*", () => {
    throw new Failure("not_found", "This gateway has no such metadata.");
  });

  app.use(authMiddleware(deps));
  // Most messages to these three routes take the same steps in `directMcpListener`.
  app.all("/mcp", (c) => serveMcp(c, {}));
  app.all("/mcp/servers/:name", (c) => serveMcp(c, { onlyServer: c.req.param("name") }));
  app.all("/mcp/profiles/:name", (c) => serveMcp(c, { profile: c.req.param("name") }));
  // The console speaks MCP here, because /mcp does not take its cookie.
  app.post("/api/v1/servers/:name/mcp", (c) =>
    serveMcp(c, { onlyServer: c.req.param("name"), isConsole: c.var.hasCookie }),
  );
  for (const { routes } of features) if (routes) app.route("/", routes);
  app.route("/api/v1", createApi(features, deps.version));
  return app.notFound(() => {
    throw new Failure("not_found", "There is no such route. MCP is at /mcp, and the HTTP API at /api/v1.");
  });
}

function requestListenerOf(app: Hono<AppEnv>): RequestListener {
  return getRequestListener((request, env) => {
    const response = app.fetch(request, env);
    if (env.incoming.method !== "HEAD") return response;
    // Hono answers HEAD with a copy of the response, which the adapter would send even if a route already has.
    return Promise.resolve(response).then((copy) =>
      env.outgoing.headersSent ? RESPONSE_ALREADY_SENT : copy,
    );
  });
}
