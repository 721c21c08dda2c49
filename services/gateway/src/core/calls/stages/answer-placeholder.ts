import { isFailure } from "@toolyard/base";
import { textResult } from "@toolyard/mcp";
import { afterwards, type Stage } from "../stage.ts";

const MAX_NAMED = 50;

/** A model that was told to try again calls `sign_in` or `set_up`, which has gone by then. This tells it what came instead. */
export const answerPlaceholder: Stage = (call, next) =>
  afterwards(next(call), (outcome) => {
    const { method, params, view, target, job } = call;
    if (outcome.type !== "failed" || target || job || method !== "tools/call") return outcome;
    const server = isFailure(outcome.error, "not_found") && view.findByPlaceholder(params.name);
    if (!server) return outcome;
    const names = [...view.catalog.tools.values()].flatMap((tool) =>
      tool.server.name === server.name ? tool.name : [],
    );
    const more = names.length > MAX_NAMED ? `, and ${names.length - MAX_NAMED} more` : "";
    const text = `"${server.name}" is set up. Its tools are: ${names.slice(0, MAX_NAMED).join(", ") || "none"}${more}. If they are not in your list, call them through tool_call, or ask the user to reconnect this server.`;
    return { type: "result", result: textResult(text) };
  });
