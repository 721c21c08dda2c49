import type { JsonObject } from "@toolyard/base";
import { traitsOf } from "@toolyard/clients";
import type { Store } from "@toolyard/store";
import type { Call } from "../../core/calls/call.ts";
import type { Outcome } from "../../core/calls/outcome.ts";
import { afterwards, type Stage } from "../../core/calls/stage.ts";
import type { Feature } from "../../inbound/feature.ts";
import { adaptTools } from "./adapt-tools.ts";
import { createServerInstructions, type ServerInstructions } from "./instructions.ts";

/** Fits lists and instructions to the AI client that is calling. */
export function createAiClients({ store }: { store: Store }) {
  const instructions = createServerInstructions(store);
  const feature = {
    stages: { addInstructions: addInstructions(instructions) },
    extendMcp: (service, { view }) => ({
      ...service,
      handle: adaptTools(service, view),
      async describe(clientName) {
        const description = await service.describe(clientName);
        return { ...description, instructions: await instructions.onConnect(view, clientName) };
      },
    }),
  } satisfies Feature;
  return { ...feature, instructions };
}

/** Adds a server's instructions to its first result, for an MCP client that has not had them. */
function addInstructions(instructions: ServerInstructions): Stage {
  async function add({ view, caller }: Call, server: string, result: JsonObject): Promise<Outcome> {
    const text = Array.isArray(result.content) && (await instructions.take(view, caller, [server]));
    if (!text) return { type: "result", result };
    // Such a client drops the text beside structured content, but keeps a resource.
    const isTextHidden = result.structuredContent !== undefined && traitsOf(caller.clientName).hidesText;
    const block = isTextHidden
      ? { type: "resource", resource: { uri: "toolyard:instructions", mimeType: "text/plain", text } }
      : { type: "text", text };
    return { type: "result", result: { ...result, content: [result.content, block].flat() } };
  }

  return (call, next) => {
    const { method, view, caller, script } = call;
    // A caller with no name has not connected as a client does, and reads no instructions.
    if (method !== "tools/call" || script || !view.route.era || !caller.clientName) return next(call);
    return afterwards(next(call), (outcome) => {
      const server = call.target?.server.name;
      return outcome.type === "result" && server !== undefined && view.catalog.instructions.has(server)
        ? add(call, server, outcome.result)
        : outcome;
    });
  };
}
