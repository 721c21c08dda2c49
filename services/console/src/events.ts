import { EventSourceParserStream } from "eventsource-parser/stream";
import { type JsonObject, objectOf, parseJson } from "./json.ts";

/** Each event of a stream, or else the one JSON object of the reply. */
export async function* messagesOf(response: Response): AsyncGenerator<JsonObject> {
  if (!response.body || !response.headers.get("content-type")?.includes("event-stream")) {
    return yield objectOf(parseJson(await response.text()));
  }
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (let event = await events.read(); !event.done; event = await events.read())
    yield objectOf(parseJson(event.value.data));
}
