import { textOf } from "./api-client.mjs";
import { connectClient } from "./clients.mjs";
import { fixture } from "./servers.mjs";

export const STEPS = 5;
const STEP_MS = 300;

/** The server that `makeSlowCalls` calls. It adds the id of each call that it runs to the file `ledger`. */
export const slowServers = (ledger) => ({
  slow: fixture("stepping", { args: [ledger], isolation: "shared", max_concurrency: 200 }),
});

/**
 * Makes slow calls with both SDKs' legacy clients, and resolves with what each call got. Half of the calls ask
 * for progress. `responses` counts on the transport, since a client would hide a second response.
 */
export async function makeSlowCalls(url, { count, atOnce }) {
  const calls = [];
  const responses = new Map();
  async function connect(kind) {
    const client = await connectClient(kind, url);
    const { onmessage } = client.transport;
    client.transport.onmessage = (message, extra) => {
      const id = message.result && textOf(message.result);
      responses.set(id, (responses.get(id) ?? 0) + 1);
      onmessage(message, extra);
    };
    return client;
  }
  const [sdk1, sdk2] = await Promise.all(["SDK 1", "SDK 2 legacy"].map(connect));
  async function work() {
    while (calls.length < count) {
      const index = calls.length;
      const call = { id: `call-${index}`, progress: index % 4 < 2 ? [] : undefined };
      calls.push(call);
      const params = { name: "slow__work", arguments: { id: call.id, steps: STEPS, stepMs: STEP_MS } };
      const options = call.progress && { onprogress: ({ progress }) => call.progress.push(progress) };
      const result = index % 2 ? sdk1.callTool(params, undefined, options) : sdk2.callTool(params, options);
      call.text = await result.then(textOf, (error) => error.message);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
  await Promise.all([sdk1.close(), sdk2.close()]);
  return calls.map((call) => ({ ...call, responses: responses.get(call.id) }));
}
