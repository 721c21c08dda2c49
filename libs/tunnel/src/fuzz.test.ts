import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, get, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { deferred } from "@toolyard/base";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { cut, cuts, FUZZING, fuzz } from "../../../test/support/fuzzing.ts";
import { acceptTunnel } from "./accept.ts";
import { keepDialling } from "./dial.ts";
import { encode, MAX_DATA_BYTES, PROTOCOL, WINDOW_BYTES } from "./frames.ts";
import type { Tunnel } from "./tunnel.ts";

const stream = fc.constantFrom(1, 1, 2, 3, 0, 2 ** 32 - 1);
const data = fc.constantFrom(1, 511, MAX_DATA_BYTES).map((size) => Buffer.alloc(size));
const frames = fc
  .oneof(
    fc.record({ type: fc.constantFrom("end", "reset", "open"), stream }),
    fc.record({ type: fc.constant("data"), stream, data }),
    fc.record({
      type: fc.constant("credit"),
      stream,
      bytes: fc.constantFrom(0, 1, WINDOW_BYTES, 2 ** 32 - 1),
    }),
  )
  .map(encode);
const bytes = fc.uint8Array({ maxLength: 12 }).map((array) => Buffer.from(array));
const misshapen = fc.oneof(
  bytes,
  fc.tuple(frames, fc.nat(8)).map(([frame, length]) => frame.subarray(0, length)),
  fc.tuple(frames, bytes).map((parts) => Buffer.concat(parts)),
);

/** A binary WebSocket message. A client must mask it, and a mask of zeros changes nothing. */
function onWire(message: Buffer, isClients: boolean): Buffer {
  const length = message.length < 126 ? [message.length] : [126, message.length >> 8, message.length & 255];
  const [first = 0, ...rest] = length;
  const head = isClients ? [first | 128, ...rest, 0, 0, 0, 0] : length;
  return Buffer.concat([Buffer.from([0x82, ...head]), message]);
}

const inputs = fc.record({
  messages: fc.array(fc.oneof({ weight: 12, arbitrary: frames }, misshapen), { maxLength: 12 }),
  places: cuts,
  /** What follows is not even a WebSocket message. */
  noise: bytes,
});
type Input = typeof inputs extends fc.Arbitrary<infer Value> ? Value : never;

/** Sends the messages and then `ready`, which a tunnel that has taken them all announces. */
async function feed(socket: Duplex, { messages, places }: Input, isClient: boolean): Promise<void> {
  const sent = [...messages, encode({ type: "ready", stream: 0 })].map((one) => onWire(one, isClient));
  for (const piece of cut(Buffer.concat(sent), places))
    await new Promise((done) => socket.write(piece, done));
}

async function listen(onUpgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => void) {
  const server = createServer().on("upgrade", onUpgrade);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as { port: number }).port}`;
}

const closed = (stream: Duplex) => new Promise((resolve) => stream.on("close", resolve));
const OUTCOMES = { runs: 60, outcomes: ["kept", "dropped"] };

test(
  "a hub keeps or drops a node whatever it sends, and every stream ends with the tunnel",
  FUZZING,
  async () => {
    let accepted = deferred<Tunnel>();
    const url = await listen((request, socket, head) =>
      acceptTunnel(request, socket, head, accepted.resolve),
    );
    await fuzz(inputs, OUTCOMES, async (input) => {
      accepted = deferred();
      const node = new WebSocket(url, PROTOCOL).on("error", () => {});
      const [[{ socket }], tunnel] = await Promise.all([once(node, "upgrade"), accepted.promise]);
      const streams = [tunnel.open().end("request"), tunnel.open()].map((one) => closed(one.resume()));
      await feed(socket, input, true);
      const closeReason = await Promise.race([tunnel.ready, tunnel.ended]);
      expect(closeReason?.isFinal).not.toBe(true);
      socket.end(input.noise);
      await Promise.all([tunnel.ended, ...streams]);
      return closeReason ? "dropped" : "kept";
    });
  },
);

test(
  "a node keeps or drops a hub whatever it sends, and every stream ends with the tunnel",
  FUZZING,
  async () => {
    let accepted = deferred<Duplex>();
    const hub = new WebSocketServer({ noServer: true });
    const url = await listen((request, socket, head) =>
      hub.handleUpgrade(request, socket, head, (opened) => {
        opened.on("error", () => {}).send(encode({ type: "open", stream: 1 }));
        accepted.resolve(socket);
      }),
    );
    await fuzz(inputs, OUTCOMES, async (input) => {
      accepted = deferred();
      const [ready, lost] = [deferred(), deferred<string>()];
      const streams: Promise<unknown>[] = [];
      const dialling = keepDialling({
        url,
        token: "t",
        onStream: (one) => streams.push(closed(one.pipe(one).resume())),
        onReady: ready.resolve,
        onFailure: lost.resolve,
      });
      const socket = await accepted.promise;
      await feed(socket, input, false);
      const trouble = await Promise.race([ready.promise, lost.promise]);
      socket.end(input.noise);
      await lost.promise;
      dialling.close();
      await Promise.all([dialling.ended, ...streams]);
      return trouble ? "dropped" : "kept";
    });
  },
);

test("a hub finds its protocol among others, past a long run of spaces", async () => {
  const url = await listen((request, socket, head) => acceptTunnel(request, socket, head, () => {}));
  const headers = { "sec-websocket-protocol": `other${" ".repeat(15_000)}, ${PROTOCOL}` };
  const handshake = {
    "sec-websocket-key": randomBytes(16).toString("base64"),
    "sec-websocket-version": "13",
  };
  const asking = get(url, {
    headers: { connection: "upgrade", upgrade: "websocket", ...handshake, ...headers },
  });
  const [reply, socket] = await once(asking, "upgrade");
  socket.destroy();
  expect(reply.headers["sec-websocket-protocol"]).toBe(PROTOCOL);
});
