import { EventSourceParserStream } from "eventsource-parser/stream";
import { openWire } from "./wire.mjs";

/** Reads a response's events one by one. `cut` drops the connection. */
async function eventsOf(start) {
  const cutting = new AbortController();
  const response = await start(cutting.signal);
  const isStream = response.headers.get("content-type")?.includes("event-stream");
  const reader =
    isStream &&
    response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  async function next() {
    const { value } = await reader.read();
    return value && { id: value.id, message: value.data ? JSON.parse(value.data) : undefined };
  }
  async function rest() {
    const events = [];
    for (let event = await next(); event; event = await next()) events.push(event);
    return events;
  }
  const messages = async () => (await rest()).flatMap(({ message }) => message ?? []);
  return { response, next, rest, messages, cut: () => cutting.abort() };
}

/** A legacy session that names its protocol version, and shows the events of its streams with their ids. */
export async function openResumableWire(url, { version = "2025-11-25", ...options } = {}) {
  const wire = await openWire("legacy", url, options);
  const headers = Object.assign(wire.headers, { "mcp-protocol-version": version });
  const withVersion = (message) => ({ jsonrpc: "2.0", ...message });
  function stream(message) {
    const body = JSON.stringify(Array.isArray(message) ? message.map(withVersion) : withVersion(message));
    return eventsOf((signal) => fetch(url, { method: "POST", headers, body, signal }));
  }
  const resume = (id, at = url) =>
    eventsOf((signal) => fetch(at, { headers: { ...headers, "last-event-id": id }, signal }));
  return { ...wire, stream, resume };
}
