import { createHash, randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { stopClock } from "../../../test/fixtures/clock.mjs";
import { acceptTunnel } from "./accept.ts";
import { keepDialling, RejectedByHub } from "./dial.ts";
import { decode, encode, PROTOCOL, WINDOW_BYTES } from "./frames.ts";
import { Tunnel } from "./tunnel.ts";

/** A hub's port, and the tunnels that it has accepted with their sockets. */
async function hub() {
  const accepted = [];
  const server = createServer().on("upgrade", (request, socket, head) =>
    acceptTunnel(request, socket, head, (tunnel) => accepted.push(Object.assign(tunnel, { socket }))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const { socket } of accepted) socket.destroy();
    server.close();
  });
  const nth = async (count) => {
    await expect.poll(() => accepted.length).toBeGreaterThanOrEqual(count);
    return accepted[count - 1];
  };
  return { url: `http://127.0.0.1:${server.address().port}`, accepted, nth };
}

async function pair(onStream, options = {}) {
  const { url, nth } = await hub();
  const failures = [];
  const onFailure = (reason) => failures.push(reason);
  const dialling = keepDialling({ url, token: "t", onStream, onReady() {}, onFailure, ...options });
  onTestFinished(dialling.close);
  return { tunnel: await nth(1), nth, dialling, failures };
}

const echo = (stream) => stream.pipe(stream);
const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

test("streams of many sizes cross at once, whole and in order", async () => {
  const { tunnel } = await pair(echo);
  const sizes = [0, 1, 32_767, 32_768, 32_769, WINDOW_BYTES, WINDOW_BYTES + 1, 5_000_000];
  await Promise.all(
    sizes.map(async (size) => {
      const sent = randomBytes(size);
      expect(digest(await buffer(tunnel.open().end(sent)))).toBe(digest(sent));
    }),
  );
});

test("a stalled reader holds back its own sender and no other, and can read on later", async () => {
  let made = 0;
  function* flood() {
    for (; made < 20e6; made += 1e4) yield Buffer.alloc(1e4);
  }
  const { tunnel } = await pair((stream) =>
    made === 0 ? Readable.from(flood(), { objectMode: false }).pipe(stream) : echo(stream),
  );
  const stalled = tunnel.open();
  await expect.poll(() => stalled.readableLength).toBeGreaterThan(WINDOW_BYTES - 512);
  for (let call = 0; call < 50; call++) expect(await text(tunnel.open().end(`${call}`))).toBe(`${call}`);
  expect(made).toBeLessThan(2 * WINDOW_BYTES);
  expect((await buffer(stalled)).length).toBe(20e6);
});

test("many tiny writes arrive, and none keeps more memory than its own bytes", async () => {
  const { tunnel } = await pair((stream) => Readable.from(Array(3000).fill("x")).pipe(stream));
  const held = [];
  await once(
    tunnel.open().on("data", (chunk) => held.push(chunk.buffer.byteLength)),
    "end",
  );
  expect(held).toEqual(Array(3000).fill(1));
});

test("cancelling a stream ends it at the other end, and frees its place among the 512", async () => {
  const taken = [];
  const { tunnel } = await pair((stream) => taken.push(stream));
  const [first] = Array.from({ length: 512 }, () => tunnel.open());
  expect(() => tunnel.open()).toThrow("The limit of 512 requests at once to a node is reached.");
  first.destroy();
  await expect.poll(() => taken[0]?.destroyed).toBe(true);
  expect(taken.filter(({ destroyed }) => destroyed)).toHaveLength(1);
  expect(tunnel.open().destroyed).toBe(false);
});

test("a reply that has arrived whole outlasts its tunnel, and one that has not is an error", async () => {
  let count = 0;
  const { tunnel, dialling } = await pair((stream) => (count++ ? stream.write("part") : stream.end("whole")));
  const [whole, part] = [tunnel.open(), tunnel.open()];
  await expect.poll(() => part.readableLength).toBe(4);
  dialling.close();
  await tunnel.ended;
  expect(await text(whole)).toBe("whole");
  await expect(text(part)).rejects.toThrow("its tunnel closed (the node stopped)");
});

test("heartbeats find a silent drop, and the node dials again", async () => {
  const { tunnel, nth, failures } = await pair(echo, { heartbeatMs: 100 });
  tunnel.socket.pause();
  expect(await text((await nth(2)).open().end("back"))).toBe("back");
  expect(failures[0]).toBe("nothing was heard for 0.3 s");
});

test.each([
  [0, 20_000],
  [4999, 15_001],
])(
  "a silent tunnel has 15 s, and up to 5 s more: last heard %d ms after a beat, it has %d",
  async (lastActivityAt, ms) => {
    const pass = stopClock(["setInterval", "clearInterval"]);
    const socket = Object.assign(new EventEmitter(), { ping() {}, terminate() {} });
    const tunnel = new Tunnel(socket);
    await pass(5000 + lastActivityAt);
    socket.emit("pong");

    await pass(ms - 1);
    expect(tunnel.isOpen).toBe(true);
    await pass(1);
    expect(tunnel.isOpen).toBe(false);
    expect(await tunnel.ended).toEqual({ reason: "nothing was heard for 15 s", isFinal: false });
  },
);

test("a hub that is leaving keeps its streams while the node moves, and one that cuts it off is not dialled again", async () => {
  const { tunnel, nth, dialling } = await pair(echo);
  const running = tunnel.open();
  tunnel.announce("leaving");
  const next = await nth(2);
  expect(await text(running.end("still here"))).toBe("still here");
  next.close("It was removed.", true);
  await expect(dialling.ended).rejects.toEqual(new RejectedByHub("It was removed."));
});

test.each([
  ["sends past its window", Array(9).fill({ type: "data", stream: 1, data: Buffer.alloc(32_768) })],
  [
    "sends more tiny frames than a window allows",
    // The first two fill the reader's buffer, so that it gives no credit however the rest arrive.
    [32_768, 32_768, ...Array(385).fill(1)].map((size) => ({
      type: "data",
      stream: 1,
      data: Buffer.alloc(size),
    })),
  ],
  ["gives credit that was never used", [{ type: "credit", stream: 1, bytes: 1 }]],
  ["sends after its end", Array(2).fill({ type: "end", stream: 1 })],
  ["opens a stream to the hub", [{ type: "open", stream: 7 }]],
])("a node that %s is dropped", async (_name, frames) => {
  const { url, nth } = await hub();
  const socket = new WebSocket(url, PROTOCOL);
  await once(socket, "open");
  const tunnel = await nth(1);
  tunnel.open();
  for (const frame of frames) socket.send(encode(frame));
  expect((await tunnel.ended).reason).toBe("the other end broke the protocol");
});

test("any bytes are a frame that is written the same way, or no frame", () => {
  const messages = fc
    .tuple(fc.nat(9), fc.uint8Array({ maxLength: 10 }))
    .map(([type, rest]) => Buffer.from([type, ...rest]));
  let frames = 0;
  const property = fc.property(messages, (message) => {
    const frame = decode(message);
    if (frame) frames++;
    return !frame || encode(frame).equals(message);
  });
  fc.assert(property, { seed: 8, numRuns: 5000 });
  expect(frames).toBeGreaterThan(100);
});
