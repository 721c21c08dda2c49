import { hash } from "node:crypto";
import type { JSONValue } from "ai";
import type { ModelTool, ToolSet } from "./transcript.ts";

/** The key of the provider's own search among the SDK's tools. No function's name can have a space. */
export const NATIVE_SEARCH = "native search";

const MAX_DESCRIPTION = 1000;
/** OpenAI keeps these namespaces for its own tools. */
const RESERVED =
  /^(?:api_tool|browser|computer|container|file_search|functions|image_gen|multi_tool_use|python|python_user_visible|submodel_delegator|terminal|tool_search|web)$/;

export function namespaceOf(server: string): string {
  return RESERVED.test(server) ? aliasOf(server) : functionNameOf(server);
}

export function functionNameOf(name: string): string {
  return /^[\w-]{1,64}$/.test(name) ? name : aliasOf(name);
}

/** The `tools` of a `tool_search_output`, which the SDK sends as they are. */
export function namespacesOf(tools: ModelTool[], { describeServer }: ToolSet): JSONValue[] {
  return [...new Set(tools.map(({ server }) => server))].map((server) => ({
    type: "namespace",
    name: namespaceOf(server),
    description: [...describeServer(server).slice(0, 2 * MAX_DESCRIPTION)].slice(0, MAX_DESCRIPTION).join(""),
    tools: tools
      .filter((tool) => tool.server === server)
      .map(({ originalName, description, inputSchema }) => ({
        type: "function",
        name: functionNameOf(originalName),
        description,
        // It was read from JSON.
        parameters: inputSchema as JSONValue,
        strict: false,
        defer_loading: true,
      })),
  }));
}

function aliasOf(name: string): string {
  const digest = hash("sha256", name, "hex").slice(0, 8);
  return `${name.replace(/[^\w-]+/g, "_").slice(0, 55)}_${digest}`;
}
