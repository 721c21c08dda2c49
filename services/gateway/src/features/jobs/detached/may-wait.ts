import { stringOf } from "@toolyard/base";
import { approvalFor, rulesFor } from "@toolyard/catalog";
import type { Call } from "../../../core/calls/call.ts";
import { hasFilters } from "../../../core/identity/profiles.ts";

/** Whether an MCP client's call could come to wait for a person. It errs towards yes, and spares all other calls a read of the store. */
export function mayWaitForPerson({ method, params, view, job, script }: Call): boolean {
  if (method !== "tools/call" || job || script || !view.route.era || view.route.isConsole) return false;
  const tool = view.catalog.tools.get(stringOf(params.name));
  // A name that is not in the catalog may be that of a script, or of a server that is still starting.
  if (!tool || tool.server.node || tool.server.transport === "local") return true;
  return view.profiles.some((profile) => {
    if (hasFilters(profile)) return true;
    if (!profile.approval && !profile.rules) return false;
    const server = view.namesOf(tool.server.name);
    const { name } = tool.definition;
    return (
      approvalFor(profile, server, name) !== undefined ||
      rulesFor(profile, server, name).some(({ then }) => then !== "deny")
    );
  });
}
