import type { JsonObject } from "@toolyard/base";
import { linksIn } from "@toolyard/catalog";
import type { Call } from "../call.ts";
import type { Outcome } from "../outcome.ts";
import type { ResourceLinks } from "../resource-links.ts";
import { afterwards, type Stage } from "../stage.ts";

/** Makes the resource URIs in a result lead back to the server that gave them. */
export function rewriteLinks(links: ResourceLinks): Stage {
  async function rewrite(call: Call, result: JsonObject): Promise<Outcome> {
    const view = call.job ? await call.job.resultView?.() : call.view;
    return { type: "result", result: view ? await links.rewrite(view, call, result) : result };
  }

  return (call, next) =>
    afterwards(next(call), (outcome) =>
      outcome.type === "result" && call.target && linksIn(outcome.result).length > 0
        ? rewrite(call, outcome.result)
        : outcome,
    );
}
