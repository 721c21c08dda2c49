import { type JsonObject, objectOf } from "@toolyard/base";

// MCP Apps is the extension by which a tool's result is shown in an HTML view that can call tools itself.

export const UI_EXTENSION = "io.modelcontextprotocol/ui";

/** What a client that can show a view declares. */
export const UI_CAPABILITIES = {
  extensions: { [UI_EXTENSION]: { mimeTypes: ["text/html;profile=mcp-app"] } },
};

export function declaresUi(capabilities: JsonObject): boolean {
  return Boolean(objectOf(capabilities.extensions)[UI_EXTENSION]);
}

export function hasView(tool: unknown): boolean {
  const meta = objectOf(objectOf(tool)._meta);
  return typeof (objectOf(meta.ui).resourceUri ?? meta["ui/resourceUri"]) === "string";
}

/** A tool that says nothing is for both the model and its server's views. */
export function isVisibleTo(audience: "model" | "app", tool: unknown): boolean {
  const { visibility } = objectOf(objectOf(objectOf(tool)._meta).ui);
  return !Array.isArray(visibility) || visibility.includes(audience);
}
