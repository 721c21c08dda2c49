import { z } from "zod";
import { serverSchema, URL_KEYS } from "./schema/server-schema.ts";
import { settingsSchema } from "./settings/settings-schema.ts";

// Draft 7 is the newest that editors support in full.
const OPTIONS: Parameters<typeof z.toJSONSchema>[1] = {
  target: "draft-7",
  io: "input",
  // zod leaves out the default of a field that converts its input, such as a duration.
  override({ zodSchema, jsonSchema }) {
    if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
  },
};

/** The content of `schema/mcp.schema.json`. */
export function serversJsonSchema(): object {
  const server = serverSchema.meta({
    id: "server",
    anyOf: ["command", "openapi", ...URL_KEYS].map((key) => ({ required: [key] })),
  });
  const servers = z.record(z.string(), server).optional();
  const file = z.object({
    mcpServers: servers.describe("The servers, by name."),
    servers: servers.describe("VS Code's spelling of `mcpServers`."),
    mcp: z.object({ servers }).optional().describe("Where VS Code's settings.json keeps its servers."),
  });
  const meta = { title: "Toolyard servers (mcp.json)", allowComments: true, allowTrailingCommas: true };
  return z.toJSONSchema(file.meta(meta), OPTIONS);
}

/** The content of `schema/config.schema.json`. */
export function settingsJsonSchema(): object {
  return z.toJSONSchema(settingsSchema.meta({ title: "Toolyard settings (config.yaml)" }), OPTIONS);
}
