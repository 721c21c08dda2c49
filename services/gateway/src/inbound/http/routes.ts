import { OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { MiddlewareHandler } from "hono";
import { requireScope, type Scope } from "../../core/identity/principal.ts";
import type { AppEnv } from "./context.ts";
import { problems } from "./problems.ts";

/** A group of routes whose invalid input is refused in the same words as any other failure. */
export function createRoutes(): OpenAPIHono<AppEnv> {
  return new OpenAPIHono<AppEnv>({
    defaultHook: (result) => {
      if (result.success) return;
      const issues = result.error.issues.map(
        ({ path, message }) => `${path.join(".") || result.target}: ${message}`,
      );
      throw new Failure("invalid", issues.join("; "));
    },
  });
}

interface ApiRouteConfig extends Pick<RouteConfig, "summary" | "parameters" | "request" | "responses"> {
  /** The scope that a caller's token must have. Without one, any authenticated caller gets in. */
  scope?: Scope;
}

/** Describes a route of the API, for validation, for the OpenAPI document and for the clients' types. */
export function apiRoute<
  const Method extends RouteConfig["method"],
  Path extends string,
  Config extends ApiRouteConfig,
>(method: Method, path: Path, config: Config): Config & { method: Method; path: Path } {
  const { scope, ...described } = config;
  const middleware: MiddlewareHandler<AppEnv> = (c, next) => {
    if (scope) requireScope(c.get("principal"), scope);
    return next();
  };
  // Only `scope` is left out, which the OpenAPI document has no field for.
  return { ...(described as Config), method, path, middleware };
}

type JsonContent<Schema> = { description: string; content: { "application/json": { schema: Schema } } };

export function jsonContent<Schema>(schema: Schema, description: string): JsonContent<Schema> {
  return { description, content: { "application/json": { schema } } };
}

/** A route's `responses`: JSON with this status, or a problem. */
export function jsonReply<const Status extends number, Schema>(
  status: Status,
  schema: Schema,
  description: string,
) {
  // The cast keeps the status in the type, which a computed key would widen to any number.
  const reply = { [status]: jsonContent(schema, description) } as Record<Status, JsonContent<Schema>>;
  return { ...reply, ...problems };
}

export function noContent(description: string): { 204: { description: string } } & typeof problems {
  return { 204: { description }, ...problems };
}

export function jsonBody<Schema>(schema: Schema, description = "The request") {
  return { ...jsonContent(schema, description), required: true as const };
}

/** The query of a list that comes in pages. */
export const PageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  after: z
    .string()
    .regex(/^\d{15}\.\S{1,200}$/, "must be the next of an earlier page")
    .optional()
    .describe("The previous page's `next`."),
});

export const NextPage = z.string().optional().describe("Present if there is more. Send it as `after`.");
