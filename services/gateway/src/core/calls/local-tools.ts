import type { JsonObject } from "@toolyard/base";
import type { Tool } from "@toolyard/catalog";
import { localServer } from "@toolyard/config";
import type { View } from "../servers/views/view.ts";
import type { Call, Target } from "./call.ts";

/** Stands for the gateway in the audit log and the metrics. */
const GATEWAY = localServer("(toolyard)");

/** A tool of the gateway's own, such as `tool_script`. It is in no catalog, so no profile's patterns apply to it. */
export interface BuiltInTool extends Pick<Target, "skipsFilters"> {
  definition: Tool;
  /** Whether a list that is not deferred has it too. */
  isInEveryList?: boolean;
  isOffered(view: View): boolean;
  /** A client can call a tool that it was not offered, so this must make its own checks. */
  run(call: Call): Promise<JsonObject>;
}

/** The tools that the gateway runs itself. Features add theirs here. */
export class LocalTools {
  /** Runs the tools of each local server, by the server's name. */
  readonly servers = new Map<string, BuiltInTool["run"]>();
  readonly #builtIn = new Map<unknown, BuiltInTool>();

  add(tool: BuiltInTool): void {
    this.#builtIn.set(tool.definition.name, tool);
  }

  /** A server's tool of the same name is listed in place of a built-in one. */
  offeredIn(view: View): BuiltInTool[] {
    return [...this.#builtIn.values()].filter(
      (tool) => tool.isOffered(view) && !view.catalog.tools.has(tool.definition.name),
    );
  }

  /** The target of a call that names a built-in tool. */
  builtInTargetOf({ params, view }: Call): Target | undefined {
    const found = this.#builtIn.get(params.name);
    if (!found || view.catalog.tools.has(found.definition.name)) return undefined;
    const { definition: tool, run, skipsFilters } = found;
    return {
      server: GATEWAY,
      params: { ...params },
      subject: tool.name,
      tool,
      run,
      isBuiltIn: true,
      skipsFilters,
    };
  }
}
