import { request } from "node:http";
import { text } from "node:stream/consumers";
import { CLIENT_TOKEN } from "../support/api-client.mjs";
import { listenOnLoopback } from "../support/loopback.mjs";

const RECONNECTION_TOOL = "test_reconnection";
const NAMED = ["tools/call", "prompts/get"];

/**
 * Stands between the suite and a route. The suite cannot send a token, and knows tools and prompts
 * by fixed names, so this adds the token, and adds and strips the `prefix`. The polling scenario resumes only if
 * its stream ends early, so this ends that stream after its first event, as a proxy might. Nothing else changes.
 */
export function startShim(target, prefix) {
  return listenOnLoopback(async (incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${CLIENT_TOKEN}` };
    delete headers["content-length"];
    const { method, body } = addPrefix(await text(incoming), headers, prefix);
    const onward = request(target, { method: incoming.method, headers }, async (reply) => {
      const isList = method === "tools/list" || method === "prompts/list";
      if (isList) delete reply.headers["content-length"];
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      if (isList) outgoing.end((await text(reply)).replaceAll(`"name":"${prefix}`, '"name":"'));
      else if (body.includes(RECONNECTION_TOOL))
        reply.once("data", (first) => endEarly(reply, outgoing, first));
      else reply.pipe(outgoing);
    });
    onward.on("error", () => outgoing.destroy()).end(body);
    outgoing.on("close", () => outgoing.writableEnded || onward.destroy());
  });
}

function endEarly(reply, outgoing, first) {
  outgoing.end(first);
  reply.destroy();
}

function addPrefix(body, headers, prefix) {
  if (!prefix || !body) return { body };
  const message = JSON.parse(body);
  const { method, params } = message;
  const named = NAMED.includes(method) ? params : params?.ref;
  if (named?.name !== undefined) named.name = prefix + named.name;
  if (NAMED.includes(method) && headers["mcp-name"]) headers["mcp-name"] = prefix + headers["mcp-name"];
  return { method, body: JSON.stringify(message) };
}
