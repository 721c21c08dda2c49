import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 5;
/** Past this, the gateway is not shedding, and more would only exhaust the machine. */
const MAX_IN_FLIGHT = 8000;

/**
 * Calls a tool through the HTTP API at a fixed rate, whether or not earlier calls have been answered.
 * Resolves with each call's `status`, `body` and `ms`.
 */
export async function callAtRate({ url, token, tool, args = () => ({}), rate, seconds }) {
  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const calls = [];
  let inFlight = 0;

  async function call(index) {
    const started = performance.now();
    inFlight++;
    try {
      const response = await new Promise((resolve, reject) => {
        request(`${url}/api/v1/tools/${tool}/call`, { method: "POST", agent, headers }, resolve)
          .on("error", reject)
          .end(JSON.stringify({ arguments: args(index) }));
      });
      const body = JSON.parse(await text(response));
      return { status: response.statusCode, body, ms: performance.now() - started };
    } catch (error) {
      return { status: error.code, ms: performance.now() - started };
    } finally {
      inFlight--;
    }
  }

  const started = performance.now();
  while (calls.length < rate * seconds) {
    const due = Math.min(rate * seconds, ((performance.now() - started) / 1000) * rate);
    while (calls.length < due && inFlight < MAX_IN_FLIGHT) calls.push(call(calls.length));
    await sleep(TICK_MS);
  }
  return Promise.all(calls).finally(() => agent.destroy());
}
