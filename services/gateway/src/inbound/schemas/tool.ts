import { z } from "@hono/zod-openapi";
import type { CatalogTool } from "@toolyard/catalog";
import { AnyObject } from "../http/json.ts";

export const Tool = z
  .looseObject({
    name: z.string(),
    server: z.string(),
    originalName: z.string().describe("The tool's name on its own server."),
    description: z.string().optional(),
    inputSchema: AnyObject,
  })
  .openapi("Tool");

export type Tool = z.infer<typeof Tool>;

export const ToolList = z.object({ tools: z.array(Tool) });

export function showTool({ name, server, definition, listed }: CatalogTool): Tool {
  const { name: originalName, inputSchema } = definition;
  return { ...listed, name, server: server.name, originalName, inputSchema };
}
