import { Agent, request } from "node:http";
import { createParser } from "eventsource-parser";
import { openWire } from "../support/wire.mjs";

const SILENCE_MS = 30_000;

/**
 * One client of the legacy era, which all contenders speak. `call` rejects unless the reply is the
 * right one for that very call. It uses node:http, because `fetch` costs more than some contenders do.
 */
export async function connectCaller({ name, url, token, prefix, workload, signal }) {
  const wire = await openWire("legacy", url, { token });
  const headers = { ...wire.headers, "mcp-protocol-version": wire.initializeResult.protocolVersion };
  if (headers["mcp-session-id"] === null) delete headers["mcp-session-id"];
  // With a timeout, the agent drops an idle socket just before the server's keep-alive runs out.
  const agent = new Agent({ keepAlive: true, timeout: SILENCE_MS });
  const options = { method: "POST", agent, headers };
  let nextId = 1;

  async function call() {
    signal.throwIfAborted();
    const id = nextId++;
    const message = `call ${id}`;
    const params = { name: `${prefix}echo`, arguments: { message } };
    try {
      const reply = await post(url, options, { jsonrpc: "2.0", id, method: "tools/call", params });
      const result = reply.status === 200 && messagesIn(reply).find((sent) => sent.id === id)?.result;
      if (!result || result.isError || result.content?.[0]?.text !== workload.answerTo(message))
        throw new Error(`wrong reply, status ${reply.status}: ${reply.body.slice(0, 300)}`);
    } catch (cause) {
      throw new Error(`${name} failed ${message}`, { cause });
    }
  }

  return { call, close: () => agent.destroy() };
}

function post(url, options, message) {
  return new Promise((resolve, reject) => {
    const sent = request(url, options, (response) => {
      let body = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (text) => {
        body += text;
      });
      response.on("end", () => {
        resolve({ status: response.statusCode, type: response.headers["content-type"], body });
      });
    });
    sent.on("timeout", () => sent.destroy(new Error(`nothing heard for ${SILENCE_MS} ms`)));
    sent.on("error", reject).end(JSON.stringify(message));
  });
}

function messagesIn({ type, body }) {
  if (!type?.includes("event-stream")) return [JSON.parse(body)];
  const messages = [];
  createParser({ onEvent: ({ data }) => data && messages.push(JSON.parse(data)) }).feed(body);
  return messages;
}
