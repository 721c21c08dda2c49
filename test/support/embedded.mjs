import { ADMIN_TOKEN, apiClient, CLIENT_TOKEN } from "./api-client.mjs";
import { readyOrKilled } from "./processes.mjs";

export const TOKENS = { TOOLYARD_TOKEN: ADMIN_TOKEN, TOOLYARD_CLIENT_TOKEN: CLIENT_TOKEN };

/** Starts `toolyard serve`, and resolves once it listens. */
export async function startGateway(home, args = [], env = TOKENS) {
  const running = home.start(["serve", "--port", "0", ...args], { env });
  const [, url] = await readyOrKilled(running, /listening on (http:\S+)\/mcp\n/);
  return Object.assign(running, { url });
}

/** Toolyard as one process. */
export async function startEmbedded(home, args) {
  const gateway = await startGateway(home, args);
  return {
    ...apiClient(gateway.url),
    home,
    /** Every Toolyard process. */
    processes: [gateway],
    gateways: [gateway],
    log: () => gateway.stderr,
    stop: (signal) => gateway.stop(signal),
  };
}
