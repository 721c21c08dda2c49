import { isDeepStrictEqual } from "node:util";
import { z } from "@hono/zod-openapi";
import { isFailure, messageOf } from "@toolyard/base";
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
  replace: z
    .array(z.string())
    .max(1000)
    .default([])
    .describe("The servers that the text's entries may replace."),
});

const Outcome = z
  .object({
    name: z.string(),
    outcome: z
      .enum(["added", "replaced", "kept", "refused"])
      .describe("`kept` means that a server has this name already."),
    differs: z
      .boolean()
      .optional()
      .describe("Whether the server that was kept differs from the text's entry."),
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

export function importRoutes({ editor, servers, audit }: ServerRoutesDeps) {
  async function add(
    server: ImportedServer,
    mayReplace: boolean,
    principal: Principal,
  ): Promise<z.infer<typeof Outcome>> {
    const { name, inputs, error } = server;
    if (error) return { name, outcome: "refused", error, warnings: [] };
    const definition = fillInputs(server.definition, inputs);
    const current = servers.find(name)?.entry;
    const differs = !isDeepStrictEqual(current?.definition, definition);
    const replaces = mayReplace && current !== undefined && differs;
    try {
      await (replaces ? editor.put(name, definition, () => {}) : editor.add(name, definition));
    } catch (cause) {
      const isConflict = isFailure(cause, "conflict");
      if (isConflict && !replaces) return { name, outcome: "kept", differs, warnings: [] };
      if (isConflict || cause instanceof ConfigError)
        return { name, outcome: "refused", error: messageOf(cause), warnings: [] };
      throw cause;
    }
    await audit.recordChange(principal, replaces ? "server.set" : "server.add", name, {
      definition: maskDefinition(definition),
    });
    return {
      name,
      outcome: replaces ? "replaced" : "added",
      warnings: [...server.warnings, ...inputs.flatMap(adviceFor)],
    };
  }

  return createRoutes().openapi(importServers, async (c) => {
    const { text, replace } = c.req.valid("json");
    const { servers: found, leftOut } = await readImport(text, { file: "config" });
    const outcomes = [];
    for (const server of mergeServers(found, false))
      outcomes.push(await add(server, replace.includes(server.name), c.var.principal));
    return c.json({ servers: outcomes, leftOut }, 200);
  });
}
