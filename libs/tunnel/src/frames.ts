/** The WebSocket subprotocol that identifies this frame format. */
export const PROTOCOL = "toolyard.v1";
/** Identifies the dialling process, so that the hub can tell a reconnect from a second node. */
export const INSTANCE_HEADER = "toolyard-instance";

/** The flow-control window, which is how many bytes a sender may send before it needs more credit. */
export const WINDOW_BYTES = 256 * 1024;
/** Frames are small so that streams share the socket fairly. */
export const MAX_DATA_BYTES = 32 * 1024;
/** A shorter frame still uses this much credit, since buffering a frame costs more memory than its bytes. */
export const MIN_COST_BYTES = 512;

/** A frame is one binary message: a byte for its type, four for its stream's id, and the rest. */
const HEADER_BYTES = 5;
const TYPES = ["open", "data", "credit", "end", "reset", "ready", "leaving"] as const;

export const SOCKET_OPTIONS = { maxPayload: HEADER_BYTES + MAX_DATA_BYTES, perMessageDeflate: false };

export type Frame =
  | { type: "data"; stream: number; data: Buffer }
  | { type: "credit"; stream: number; bytes: number }
  | { type: Exclude<(typeof TYPES)[number], "data" | "credit">; stream: number };

export function encode(frame: Frame): Buffer {
  const header = Buffer.alloc(HEADER_BYTES + (frame.type === "credit" ? 4 : 0));
  header.writeUInt8(TYPES.indexOf(frame.type));
  header.writeUInt32BE(frame.stream, 1);
  if (frame.type === "credit") header.writeUInt32BE(frame.bytes, HEADER_BYTES);
  return frame.type === "data" ? Buffer.concat([header, frame.data]) : header;
}

/** Returns undefined if the message is not a valid frame. */
export function decode(message: Buffer): Frame | undefined {
  const type = message.length >= HEADER_BYTES && TYPES[message.readUInt8()];
  if (!type) return undefined;
  const stream = message.readUInt32BE(1);
  const rest = message.subarray(HEADER_BYTES);
  if (type === "data") return rest.length > 0 ? { type, stream, data: rest } : undefined;
  if (type === "credit") return rest.length === 4 ? { type, stream, bytes: rest.readUInt32BE() } : undefined;
  return rest.length === 0 ? { type, stream } : undefined;
}
