import { request } from "node:http";
import { listenOnLoopback } from "./loopback.mjs";

/** Numbers from 0 to 1, by the Park-Miller generator. */
function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/**
 * A proxy that cuts event streams. With the probability `share`, it passes on only a part of a chunk and then
 * drops both connections. It spares a stream's first event, without which no client has an id to resume from.
 */
export async function startCuttingProxy(target, { seed = 1, share }) {
  const random = seededRandom(seed);
  const counts = { cuts: 0, resumptions: 0 };
  function relayEvents(reply, outgoing) {
    let hasPassedId = false;
    reply.on("end", () => outgoing.end());
    reply.on("data", (chunk) => {
      if (!hasPassedId || random() >= share) {
        hasPassedId ||= chunk.includes("id: ");
        return outgoing.write(chunk);
      }
      counts.cuts++;
      reply.removeAllListeners("data").removeAllListeners("end").destroy();
      outgoing.write(chunk.subarray(0, Math.floor(random() * chunk.length)), () => outgoing.destroy());
    });
  }
  const proxy = await listenOnLoopback((incoming, outgoing) => {
    const { method, headers } = incoming;
    if (headers["last-event-id"]) counts.resumptions++;
    const onward = request(target + incoming.url, { method, headers, agent: false }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers);
      reply.on("error", () => outgoing.destroy());
      if (reply.headers["content-type"]?.includes("event-stream")) relayEvents(reply, outgoing);
      else reply.pipe(outgoing);
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  // Clients go by the gateway's Keep-Alive header, so closing sooner would fail a request on its way.
  proxy.server.keepAliveTimeout = 0;
  return { ...proxy, counts };
}
