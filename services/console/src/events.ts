import { EventSourceParserStream } from "eventsource-parser/stream";
import { type JsonObject, objectOf, parseJson } from "./json.ts";

/** Each event of a stream, or else the one JSON object of the reply. `signal` is that of its request. */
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
    // Some browsers fail an aborted body with words of their own, in place of the reason.
    throw signal.aborted ? signal.reason : error;
  }
}
