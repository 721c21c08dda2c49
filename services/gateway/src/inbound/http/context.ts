import type { HttpBindings } from "@hono/node-server";
import type { Allocation } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import type { Context } from "hono";
import type { Principal } from "../../core/identity/principal.ts";
import { apiOrigin, type ReadHeader } from "../../core/servers/views/origin.ts";
import type { RouteOptions, View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";

export interface AppEnv {
  /** Absent when the CLI calls the app in its own process. */
  Bindings: Partial<HttpBindings>;
  Variables: {
    principal: Principal;
    requestId: string;
    /** What the request holds of its caller's share of memory. */
    memory: Allocation;
    /** Whether the caller came with a browser's cookie, as opposed to a token. */
    hasCookie: boolean;
    /** Where the caller reaches the gateway. Absent when it has no port. */
    baseUrl?: string;
    view?: View;
  };
}

export type Variables = AppEnv["Variables"];

/** The part of Hono's context that an MCP request uses, so that such a request can also be served without Hono. */
export interface RequestContext {
  env: AppEnv["Bindings"];
  req: { method: string; header: ReadHeader; query(name: string): string | undefined };
  get<Key extends keyof Variables>(key: Key): Variables[Key];
  set<Key extends keyof Variables>(key: Key, value: Variables[Key]): void;
}

/** The caller's view, which follows their rights for as long as the request lasts. */
export async function viewOf(
  c: RequestContext,
  views: Views,
  route: RouteOptions = {},
  originOf = apiOrigin,
): Promise<View> {
  const principal = c.get("principal");
  const origin = originOf((name) => c.req.header(name), principal);
  const options: RouteOptions = Object.assign(origin, route);
  options.baseUrl = c.get("baseUrl");
  const view = await views.open(principal, options);
  c.set("view", view);
  return view;
}

/** The gateway's URL, for a link that someone will open. A command that has no port gives that of a gateway here. */
export function linkBaseOf(c: Context<AppEnv>, { serve }: Settings): string {
  return c.var.baseUrl ?? serve.publicUrl ?? `http://127.0.0.1:${serve.port}`;
}
