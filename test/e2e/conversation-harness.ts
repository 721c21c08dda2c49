import { expect } from "vitest";
import { fixture, openWire, textOf } from "./harness.ts";

export const stateful = (options = {}) => fixture("stateful", options);

export const STATE_LOST = { isError: true, _meta: { "toolyard/failure": "state_lost" } };

/** A legacy session with the server "s". `say` gives a tool's text, and fails on an error. */
export async function startConversation({ url }, { era = "legacy", route = "/mcp", ...options } = {}) {
  const wire = await openWire(era, url + route, options);
  const call = (tool, args) => wire.call(route === "/mcp" ? `s__${tool}` : tool, args);
  async function say(tool, args) {
    const result = await call(tool, args);
    expect(result.isError, textOf(result)).toBeUndefined();
    return textOf(result);
  }
  const toolNames = async () => (await wire.tools()).map(({ name }) => name);
  return { wire, call, say, toolNames, set: async (value) => Number(await say("set", { value })) };
}

/** The value of one of Toolyard's metrics that has no labels. */
export async function metricOf(running, name) {
  return Number(new RegExp(`^toolyard_${name} (\\S+)`, "m").exec(await running.metrics())[1]);
}
