import { z } from "@hono/zod-openapi";
import { objectOf } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { REFERRAL } from "@toolyard/tunnel";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { linkBaseOf } from "../../inbound/http/context.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { connectionOf, hasCommand, mayGetCommand, mayManage, mayShare } from "./node.ts";
import type { NodeAdmin } from "./node-admin.ts";
import type { NodePresence } from "./presence.ts";
import { AddedNode, CommandRequest, NewNode, NodeCommand, NodeSchema } from "./schemas.ts";
import { startCommand } from "./start-command.ts";

export type ShownNode = z.infer<typeof NodeSchema>;

const params = z.object({ id: z.string() });
const responses = jsonReply(200, NodeSchema, "The node");

const listNodes = apiRoute("get", "/nodes", {
  summary: "List the nodes that you may use or manage",
  responses: jsonReply(200, z.object({ nodes: z.array(NodeSchema) }), "The nodes"),
});

const addNode = apiRoute("post", "/nodes", {
  summary: "Mount a node: any with the admin scope, or a reverse one of your own with approve",
  request: { body: jsonBody(NewNode) },
  responses: jsonReply(201, AddedNode, "The node"),
});

const getNode = apiRoute("get", "/nodes/{id}", { summary: "Show a node", request: { params }, responses });

const shareNode = apiRoute("patch", "/nodes/{id}", {
  summary: "Share a node with the team, or stop",
  request: { params, body: jsonBody(z.strictObject({ shared: z.boolean() })) },
  responses,
});

const getCommand = apiRoute("post", "/nodes/{id}/command", {
  summary: "Get the line that starts a node again, with other tools or a new token if you like",
  request: { params, body: jsonBody(CommandRequest) },
  responses: jsonReply(200, NodeCommand, "The command"),
});

const testNode = apiRoute("post", "/nodes/{id}/test", {
  summary: "Contact a node and read its tools now",
  request: { params },
  responses: jsonReply(200, NodeSchema.extend({ ms: z.number() }), "The node, and how long that took"),
});

const removeNode = apiRoute("delete", "/nodes/{id}", {
  summary: "Remove a node, and cut it off",
  request: { params },
  responses: noContent("It is removed"),
});

export function nodeRoutes(
  { servers, settings }: { servers: Servers; settings: Settings },
  admin: NodeAdmin,
  presence: NodePresence,
) {
  async function stateOf(node: Node): Promise<Pick<ShownNode, "state" | "error" | "lastSeenAt">> {
    const server = servers.nodeByKey(node.key);
    if (!server?.tracker) return { state: "invalid", error: server?.error ?? "A server has its name." };
    const { state, error, seenAt } = server.tracker;
    const isDirect = node.url !== undefined;
    const seen = Math.max(seenAt, (isDirect ? 0 : await presence.seenAt(node.key)) ?? 0);
    const lastSeenAt = seen ? new Date(seen).toISOString() : undefined;
    if (isDirect && (state === "idle" || state === "starting")) return { state: "unknown", lastSeenAt };
    const isOnline = state !== "down" && (isDirect || (await presence.locationOf(node.key)));
    return { state: isOnline ? "online" : "offline", error, lastSeenAt };
  }

  async function show(node: Node, reader: Principal): Promise<ShownNode> {
    const { id, owner, shared, source, description, url } = node;
    const server = servers.nodeByKey(node.key);
    const canManage = mayManage(node, reader);
    const capabilities = server?.tracker?.manifest?.capabilities;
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
      canShare: source === "api" && mayShare(node, reader),
      commandTools:
        hasCommand(node) && mayGetCommand(node, reader) ? (node.commandTools ?? "all") : undefined,
    };
  }

  return createRoutes()
    .openapi(listNodes, async (c) => {
      const nodes = await admin.list(c.var.principal);
      return c.json({ nodes: await Promise.all(nodes.map((node) => show(node, c.var.principal))) }, 200);
    })
    .openapi(addNode, async (c) => {
      const { tools, ...input } = c.req.valid("json");
      const { node, token } = await admin.add(c.var.principal, { ...input, commandTools: tools });
      const hubUrl = linkBaseOf(c, settings);
      const made = input.token === undefined ? { token, command: startCommand(node, token, hubUrl) } : {};
      const added: z.infer<typeof AddedNode> = { ...(await show(node, c.var.principal)), ...made };
      return c.json(added, 201, { "cache-control": "no-store" });
    })
    .openapi(getNode, async (c) =>
      c.json(await show(await admin.get(c.var.principal, c.req.valid("param").id), c.var.principal), 200),
    )
    .openapi(shareNode, async (c) => {
      const node = await admin.share(c.var.principal, c.req.valid("param").id, c.req.valid("json").shared);
      return c.json(await show(node, c.var.principal), 200);
    })
    .openapi(getCommand, async (c) => {
      const { id } = c.req.valid("param");
      const { node, token } = await admin.changeCommand(c.var.principal, id, c.req.valid("json"));
      const command = startCommand(node, token, linkBaseOf(c, settings));
      return c.json({ command, token }, 200, { "cache-control": "no-store" });
    })
    .openapi(testNode, async (c) => {
      const node = await admin.getManageable(c.var.principal, c.req.valid("param").id);
      const started = performance.now();
      await servers.nodeByKey(node.key)?.tracker?.refresh();
      const ms = Math.round(performance.now() - started);
      return c.json({ ...(await show(node, c.var.principal)), ms }, 200);
    })
    .openapi(removeNode, async (c) => {
      const node = await admin.getManageable(c.var.principal, c.req.valid("param").id);
      await admin.remove(c.var.principal, node);
      return c.body(null, 204);
    });
}
