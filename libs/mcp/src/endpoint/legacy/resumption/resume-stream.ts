import { Failure } from "@toolyard/base";
import { EndpointGone } from "@toolyard/store";
import { failedOutcome } from "../../http/failed-outcome.ts";
import type { HttpExchange } from "../../state/context.ts";
import type { ActiveSession } from "../../state/sessions.ts";
import { acceptsPriming } from "./client-support.ts";
import { END, eventIdOf, positionIn, type StreamPosition, streamEventOf } from "./event-ids.ts";
import type { ReplayCommand, ReplayPage } from "./replay-buffer.ts";

/** In server-sent events, this status tells a client to stop reconnecting. */
const NO_MORE_EVENTS = 204;

const STREAM_GONE =
  "The call's stream cannot be resumed: the Toolyard process that ran it has stopped, or no longer holds it. Its outcome is unknown, and it was not run again.";

/** Serves a GET with `Last-Event-ID`, with what came after that event. Any replica can serve it. */
export async function resumeStream(
  exchange: HttpExchange,
  { id, session }: ActiveSession,
  lastEventId: string,
): Promise<void> {
  const { context, reply } = exchange;
  const position = positionIn(context.sealer, id, lastEventId);
  if (!position) throw new Failure("invalid", "Last-Event-ID is not the id of an event of this session.");
  // SDK 1 comes back after a response that is an error, as if it had had none.
  if (position.after === END) return reply.close(NO_MORE_EVENTS);

  const reading = new AbortController();
  const stopReading = (): void => reading.abort(new Failure("cancelled", "The client left."));
  reply.onDisconnect(stopReading);
  // Shutdown waits for this process's own calls, and sends the readers of other calls to another replica.
  const unregister = context.replayBuffers.has(position.address)
    ? undefined
    : context.streams.add(stopReading);
  try {
    await relay(exchange, position, position.after, acceptsPriming(exchange, session), reading.signal);
  } catch (error) {
    if (reading.signal.aborted) reply.close(503);
    else if (error instanceof EndpointGone)
      endWithFailure(exchange, position, new Failure("outcome_unknown", STREAM_GONE));
    else endWithFailure(exchange, position, error);
  } finally {
    unregister?.();
  }
}

async function relay(
  { context, reply }: HttpExchange,
  { address, streamId }: StreamPosition,
  start: number,
  canPrime: boolean,
  signal: AbortSignal,
): Promise<void> {
  const read = (after: number, reader?: number): Promise<ReplayPage> =>
    context.rpc.request(address, { type: "read", after, reader } satisfies ReplayCommand, { signal });
  let after = start;
  let page = await read(after);
  const { reader } = page;
  reply.onClose((isBroken) => {
    if (isBroken || (signal.aborted && reply.hasEnded)) return;
    // If this is lost, the grace period has the same effect.
    context.rpc.request(address, { type: "release", reader } satisfies ReplayCommand).catch(() => {});
  });
  if (page.isLast && page.events.length === 0) return reply.close(NO_MORE_EVENTS);
  // The SDKs forget their position when they reconnect, so they need it again in case this stream breaks too.
  if (canPrime) reply.sendEvent({ id: eventIdOf(streamId, after) });
  else reply.openStream();
  while (!page.isLast) {
    for (const event of page.events) reply.sendEvent(streamEventOf(streamId, event));
    after = page.events.at(-1)?.sequence ?? after;
    page = await read(after, reader);
  }
  reply.endStream(page.events.map((event) => streamEventOf(streamId, event)));
}

/** Answers each request, since clients go on waiting for a request whose resumption gets an HTTP error. */
function endWithFailure(
  { context, service, reply }: HttpExchange,
  { streamId, requests }: StreamPosition,
  error: unknown,
): void {
  const events = requests.map(({ id, method }) => ({
    id: eventIdOf(streamId, END),
    message: { id, ...failedOutcome(method, error, context.log, service.requestId) },
  }));
  reply.endStream(events);
}
