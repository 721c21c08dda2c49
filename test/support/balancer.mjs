import { request } from "node:http";
import { connect } from "node:net";
import { listenOnLoopback } from "./loopback.mjs";

/**
 * Sends each request to the next of `targets()` in turn, whatever connection it came on. It tries
 * another only when one refuses the connection, so it never sends a request twice.
 */
export async function startBalancer(targets) {
  let turn = 0;
  function forward(incoming, outgoing, tries) {
    const urls = targets();
    if (tries >= urls.length) return outgoing.writeHead(503).end();
    const { method, headers } = incoming;
    const onward = request(
      urls[turn++ % urls.length] + incoming.url,
      { method, headers, agent: false },
      (reply) => {
        outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.on("error", () => outgoing.destroy()).pipe(outgoing);
      },
    );
    onward.on("error", ({ code }) => {
      if (code === "ECONNREFUSED") forward(incoming, outgoing, tries + 1);
      else if (!outgoing.headersSent) outgoing.destroy();
    });
    outgoing.on("close", () => onward.destroy());
    // The body is not touched until there is somewhere to send it.
    onward.on("socket", (socket) => socket.on("connect", () => incoming.pipe(onward).flushHeaders()));
  }
  const upgraded = new Set();
  function upgrade({ method, url, headers }, socket) {
    const urls = targets();
    if (urls.length === 0) return socket.destroy();
    const onward = connect(new URL(urls[turn++ % urls.length]).port, "127.0.0.1").setNoDelay();
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    upgraded.add(socket);
    socket.on("error", () => {}).on("close", () => onward.destroy());
    onward
      .on("error", () => socket.destroy())
      .pipe(socket)
      .pipe(onward);
  }

  const balancer = await listenOnLoopback((incoming, outgoing) => forward(incoming, outgoing, 0), {
    path: "",
  });
  // Clients go by the gateway's Keep-Alive header, so closing sooner would fail a request on its way.
  balancer.server.keepAliveTimeout = 0;
  balancer.server.on("upgrade", upgrade);
  function close() {
    for (const socket of upgraded) socket.destroy();
    return balancer.close();
  }
  return { ...balancer, close };
}
