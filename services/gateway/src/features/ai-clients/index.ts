import { traitsOf } from "@toolyard/clients";
import type { Store } from "@toolyard/store";
import type { Stage } from "../../core/calls/stage.ts";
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
  return async (call, next) => {
    const outcome = await next(call);
    const { method, view, caller, target } = call;
    // A caller with no name has not connected as a client does, and reads no instructions.
    if (
      outcome.type !== "result" ||
      method !== "tools/call" ||
      !target ||
      call.script ||
      !view.route.era ||
      !caller.clientName
    )
      return outcome;
    const { result } = outcome;
    if (!Array.isArray(result.content) || !view.catalog.instructions.has(target.server.name)) return outcome;
    const text = await instructions.take(view, caller, [target.server.name]);
    if (!text) return outcome;
    // Such a client drops the text beside structured content, but keeps a resource.
    const isTextHidden = result.structuredContent !== undefined && traitsOf(caller.clientName).hidesText;
    const block = isTextHidden
      ? { type: "resource", resource: { uri: "toolyard:instructions", mimeType: "text/plain", text } }
      : { type: "text", text };
    return { ...outcome, result: { ...result, content: [...result.content, block] } };
  };
}
