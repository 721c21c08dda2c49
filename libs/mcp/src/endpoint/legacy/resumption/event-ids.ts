import type { Sealer } from "@toolyard/store";
import type { Request } from "../../../messages.ts";
import type { StreamEvent } from "../../http/reply.ts";
import type { LoggedEvent } from "./event-log.ts";

/** Takes the place of a number in the id of a stream's last response, after which nothing can be missed. */
export const END = "end";

/** What any replica needs to find a stream's buffer or, if that is gone, to answer its requests. */
export interface StreamIdentity {
  address: string;
  requests: Array<Pick<Request, "id" | "method">>;
}

export interface StreamPosition extends StreamIdentity {
  streamId: string;
  after: number | typeof END;
}

/** The id is sealed to its session, so no other session can use it and no client can choose the address. */
export function streamIdOf(sealer: Sealer, session: string, { address, requests }: StreamIdentity): string {
  const pairs = requests.map(({ id, method }) => [id, method]);
  return sealer.seal(JSON.stringify([address, pairs]), contextOf(session));
}

export function eventIdOf(streamId: string, sequence: number | typeof END): string {
  return `${streamId}.${sequence}`;
}

export function streamEventOf(streamId: string, { sequence, message, isFinal }: LoggedEvent): StreamEvent {
  return { id: eventIdOf(streamId, isFinal ? END : sequence), message };
}

export function positionIn(sealer: Sealer, session: string, eventId: string): StreamPosition | undefined {
  const [, streamId = "", sequence] = /^(.+)\.(\d{1,15}|end)$/.exec(eventId) ?? [];
  const opened = sealer.open(streamId, contextOf(session));
  if (opened === undefined) return undefined;
  const [address, pairs]: [string, Array<[Request["id"], string]>] = JSON.parse(opened);
  const requests = pairs.map(([id, method]) => ({ id, method }));
  return { address, requests, streamId, after: sequence === END ? END : Number(sequence) };
}

function contextOf(session: string): string {
  return `stream ${session}`;
}
