import type { ResourceLinks } from "../resource-links.ts";
import type { Stage } from "../stage.ts";

/** Makes the resource URIs in a result lead back to the server that gave them. */
export function rewriteLinks(links: ResourceLinks): Stage {
  return async (call, next) => {
    const outcome = await next(call);
    if (outcome.type !== "result" || !call.target) return outcome;
    const view = call.job ? await call.job.resultView?.() : call.view;
    return view ? { type: "result", result: await links.rewrite(view, call, outcome.result) } : outcome;
  };
}
