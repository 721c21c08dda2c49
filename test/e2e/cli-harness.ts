import { expect, onTestFinished } from "vitest";
import { startOnTerminal } from "../support/terminal.mjs";
import { ADMIN_TOKEN, home, toolyard } from "./harness.ts";

export const GATEWAY_SETUPS = ["without a gateway", "with a running gateway"];

/** `toolyard mcp`, for a user with these servers. A running gateway has them in a home folder of its own. */
export async function mcpCommand(setup, servers = {}) {
  const gateway = setup === GATEWAY_SETUPS[1] ? await toolyard({ servers }) : undefined;
  const env = gateway && { TOOLYARD_URL: gateway.url, TOOLYARD_TOKEN: ADMIN_TOKEN };
  const user = home(gateway ? { env } : { servers });
  const mcp = (...args) => user.run(["mcp", ...args]);
  return {
    user,
    gateway,
    mcp,
    listed: async () => JSON.parse((await mcp("list", "--json")).stdout).servers,
    onTerminal: (...args) => onTerminal(user, ["mcp", ...args], env),
  };
}

/** The command on a pseudo-terminal, for no longer than the test. */
export function onTerminal(user, args, env = {}) {
  const running = startOnTerminal(user, args, env);
  onTestFinished(() => running.stop());
  return running;
}

/** How a command ends when it is refused: with this exit code, a reason, and nothing on stdout. */
export function refusal(code, reason) {
  return { code, stdout: "", stderr: expect.stringContaining(reason) };
}
