import { createRoute, z } from "@hono/zod-openapi";
import { objectOf } from "@toolyard/base";
import { checkConnection, NODE_ID, NODE_ID_RULE, nodeFields } from "@toolyard/config";
import { REFERRAL } from "@toolyard/tunnel";
import { isAdmin, type Principal } from "../access/principal.ts";
import type { Hub } from "../nodes/hub.ts";
import { connectionOf, mayManage, type Node } from "../nodes/node.ts";
import type { Presence } from "../nodes/presence.ts";
import { startCommand } from "../nodes/start-command.ts";
import type { Parts } from "../parts.ts";
import { createRoutes } from "./context.ts";
import { bodyOf, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

const Shown = z
  .object({
    id: z.string(),
    owner: z.string(),
    connection: z.enum(["direct", "reverse"]),
    shared: z.boolean(),
    source: z.enum(["settings", "api"]),
    state: z
      .enum(["online", "offline", "unknown", "invalid"])
      .describe("A direct node is unknown until it has been tried."),
    error: z.string().optional(),
    warnings: z.array(z.string()),
    lastSeenAt: z.iso.datetime().optional(),
    tools: z.number().optional().describe("How many it had when it was last reached."),
    description: z.string().optional(),
    url: z.string().optional().describe("For admins only."),
    canManage: z.boolean(),
  })
  .openapi("Node");

export type ShownNode = z.infer<typeof Shown>;

const Wish = z
  .strictObject({
    id: z.string().regex(NODE_ID, `must be ${NODE_ID_RULE}`),
    ...nodeFields,
    token: z
      .string()
      .regex(/^[\x21-\x7e]{1,4096}$/, "must be printable ASCII with no spaces")
      .optional()
      .describe("One that a direct node has already."),
    tools: z
      .string()
      .regex(/^[\w, ]{1,500}$/, "must be all, or names with commas between")
      .optional()
      .describe("For the command. Default: all."),
  })
  .superRefine(checkConnection);

const Added = Shown.extend({
  token: z.string().optional().describe("Unless you gave it. It is never shown again."),
  command: z.string().optional().describe("What to run on the box, with the token in it."),
});

const params = z.object({ id: z.string() });
const responses = { 200: jsonOf(Shown, "The node"), ...problems };

const listNodes = createRoute({
  method: "get",
  path: "/nodes",
  summary: "List the nodes that you may use or manage",
  responses: { 200: jsonOf(z.object({ nodes: z.array(Shown) }), "The nodes"), ...problems },
});

const addNode = createRoute({
  method: "post",
  path: "/nodes",
  summary: "Mount a node: any with the admin scope, or a reverse one of your own with approve",
  request: { body: bodyOf(Wish) },
  responses: { 201: jsonOf(Added, "The node"), ...problems },
});

const getNode = createRoute({
  method: "get",
  path: "/nodes/{id}",
  summary: "Show a node",
  request: { params },
  responses,
});

const shareNode = createRoute({
  method: "patch",
  path: "/nodes/{id}",
  summary: "Share a node with the team, or stop",
  request: { params, body: bodyOf(z.strictObject({ shared: z.boolean() })) },
  responses,
});

const testNode = createRoute({
  method: "post",
  path: "/nodes/{id}/test",
  summary: "Contact a node and read its tools now",
  request: { params },
  responses: {
    200: jsonOf(Shown.extend({ ms: z.number() }), "The node, and how long that took"),
    ...problems,
  },
});

const removeNode = createRoute({
  method: "delete",
  path: "/nodes/{id}",
  summary: "Remove a node, and cut it off",
  request: { params },
  responses: { 204: { description: "It is removed" }, ...problems },
});

export function nodeRoutes({ servers, settings }: Parts, hub: Hub, presence: Presence) {
  async function stateOf(node: Node): Promise<Pick<ShownNode, "state" | "error" | "lastSeenAt">> {
    const server = servers.nodeWith(node.key);
    if (!server?.tracker) return { state: "invalid", error: server?.error ?? "A server has its name." };
    const { state, error, seenAt } = server.tracker;
    const isDirect = node.url !== undefined;
    const seen = Math.max(seenAt, (isDirect ? 0 : await presence.seenAt(node.key)) ?? 0);
    const lastSeenAt = seen ? new Date(seen).toISOString() : undefined;
    if (isDirect && (state === "idle" || state === "starting")) return { state: "unknown", lastSeenAt };
    const isOnline = state !== "down" && (isDirect || (await presence.placeOf(node.key)));
    return { state: isOnline ? "online" : "offline", error, lastSeenAt };
  }

  async function show(node: Node, reader: Principal): Promise<ShownNode> {
    const { id, owner, shared, source, description, url } = node;
    const server = servers.nodeWith(node.key);
    const canManage = mayManage(node, reader);
    const capabilities = server?.tracker?.offer?.capabilities;
    const warnings = [...(server?.warnings ?? [])];
    if (capabilities && !objectOf(capabilities.experimental)[REFERRAL]) {
      warnings.push(
        "decides its own approvals. A tool node sends them here when this hub's token is its --hub-token",
      );
    }
    return {
      id,
      owner: owner.name,
      connection: connectionOf(node),
      shared,
      source,
      ...(await stateOf(node)),
      warnings: canManage ? warnings : [],
      tools: server?.listing?.tools.length,
      description,
      url: isAdmin(reader) ? url : undefined,
      canManage,
    };
  }

  return createRoutes()
    .openapi(listNodes, async (c) => {
      const nodes = await hub.list(c.var.principal);
      return c.json({ nodes: await Promise.all(nodes.map((node) => show(node, c.var.principal))) }, 200);
    })
    .openapi(addNode, async (c) => {
      const { tools, ...wish } = c.req.valid("json");
      const { node, token } = await hub.add(c.var.principal, wish);
      const hubUrl = c.var.baseUrl ?? settings.serve.publicUrl ?? `http://127.0.0.1:${settings.serve.port}`;
      const made =
        wish.token === undefined ? { token, command: startCommand(node, token, hubUrl, tools) } : {};
      const added: z.infer<typeof Added> = { ...(await show(node, c.var.principal)), ...made };
      return c.json(added, 201, { "cache-control": "no-store" });
    })
    .openapi(getNode, async (c) =>
      c.json(await show(await hub.get(c.var.principal, c.req.valid("param").id), c.var.principal), 200),
    )
    .openapi(shareNode, async (c) => {
      const node = await hub.share(c.var.principal, c.req.valid("param").id, c.req.valid("json").shared);
      return c.json(await show(node, c.var.principal), 200);
    })
    .openapi(testNode, async (c) => {
      const node = await hub.managed(c.var.principal, c.req.valid("param").id);
      const started = performance.now();
      await servers.nodeWith(node.key)?.tracker?.refresh();
      const ms = Math.round(performance.now() - started);
      return c.json({ ...(await show(node, c.var.principal)), ms }, 200);
    })
    .openapi(removeNode, async (c) => {
      await hub.remove(c.var.principal, await hub.managed(c.var.principal, c.req.valid("param").id));
      return c.body(null, 204);
    });
}
