import { z } from "@hono/zod-openapi";
import { isFailure } from "@toolyard/base";
import {
  adviceFor,
  ConfigError,
  fillInputs,
  type ImportedServer,
  maskDefinition,
  mergeServers,
  readImport,
} from "@toolyard/config";
import type { Principal } from "../../core/identity/principal.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply } from "../../inbound/http/routes.ts";
import type { ServerRoutesDeps } from "./server-routes.ts";

const MAX_TEXT_LENGTH = 1_000_000;

const ImportRequest = z.strictObject({
  text: z
    .string()
    .max(MAX_TEXT_LENGTH)
    .describe("Another client's config, or a part of it, in JSON or TOML."),
});

const Outcome = z
  .object({
    name: z.string(),
    outcome: z
      .enum(["added", "kept", "refused"])
      .describe("`kept` means that a server has this name already."),
    error: z.string().optional().describe("Why it was refused."),
    warnings: z.array(z.string()),
  })
  .openapi("ImportedServer");

const ImportResult = z.object({
  servers: z.array(Outcome),
  leftOut: z.array(z.string()).describe("Names whatever else looks like a server."),
});

const importServers = apiRoute("post", "/servers/import", {
  summary: "Add the servers in another client's config; a bad entry does not stop the others",
  scope: "admin",
  request: { body: jsonBody(ImportRequest, "The config") },
  responses: jsonReply(200, ImportResult, "What has become of each server"),
});

export function importRoutes({ editor, audit }: Pick<ServerRoutesDeps, "editor" | "audit">) {
  async function add(server: ImportedServer, principal: Principal): Promise<z.infer<typeof Outcome>> {
    const { name, inputs, error } = server;
    if (error) return { name, outcome: "refused", error, warnings: [] };
    const definition = fillInputs(server.definition, inputs);
    try {
      await editor.add(name, definition);
    } catch (cause) {
      if (isFailure(cause, "conflict")) return { name, outcome: "kept", warnings: [] };
      if (cause instanceof ConfigError)
        return { name, outcome: "refused", error: cause.message, warnings: [] };
      throw cause;
    }
    await audit.recordChange(principal, "server.add", name, { definition: maskDefinition(definition) });
    return { name, outcome: "added", warnings: [...server.warnings, ...inputs.flatMap(adviceFor)] };
  }

  return createRoutes().openapi(importServers, async (c) => {
    const { servers, leftOut } = await readImport(c.req.valid("json").text, { file: "config" });
    const outcomes = [];
    for (const server of mergeServers(servers, false)) outcomes.push(await add(server, c.var.principal));
    return c.json({ servers: outcomes, leftOut }, 200);
  });
}
