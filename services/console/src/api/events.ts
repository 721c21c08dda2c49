import { EventSourceParserStream } from "eventsource-parser/stream";
import { type JsonObject, objectOf, parseJson } from "./json.ts";

/** Yields each event of a stream, or the single object of a JSON response. `signal` is the request's. */
export async function* messagesOf(response: Response, signal: AbortSignal): AsyncGenerator<JsonObject> {
  try {
    if (!response.body || !response.headers.get("content-type")?.includes("event-stream")) {
      return yield objectOf(parseJson(await response.text()));
    }
    const events = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    for (let event = await events.read(); !event.done; event = await events.read())
      yield objectOf(parseJson(event.value.data));
  } catch (error) {
    // Some browsers reject an aborted body with their own error instead of the abort reason.
    throw signal.aborted ? signal.reason : error;
  }
}
