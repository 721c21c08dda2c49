import { once } from "node:events";
import { get } from "node:http";
import { openWire } from "./wire.mjs";

const OPENED_AT_ONCE = 50;

/** Opens `count` legacy sessions, each with its notification stream on a connection of its own. */
export async function openStreams(url, token, count) {
  const streams = [];
  async function open() {
    const stream = { received: "", isOpen: true };
    streams.push(stream);
    const { headers } = await openWire("legacy", url, { token });
    stream.request = get(url, { headers, agent: false });
    const [response] = await once(stream.request, "response");
    if (response.statusCode !== 200) throw new Error(`A stream was refused with ${response.statusCode}.`);
    response.setEncoding("utf8").on("data", (text) => {
      stream.received += text;
    });
    response
      .on("error", () => {})
      .on("close", () => {
        stream.isOpen = false;
      });
  }
  await Promise.all(
    Array.from({ length: OPENED_AT_ONCE }, async () => {
      while (streams.length < count) await open();
    }),
  );
  return {
    open: () => streams.filter(({ isOpen }) => isOpen).length,
    countReceiving: (text) => streams.filter(({ received }) => received.includes(text)).length,
    close() {
      for (const { request } of streams) request.destroy();
    },
  };
}
