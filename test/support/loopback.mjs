import { once } from "node:events";
import { createServer } from "node:http";

/** An HTTP server in this process. `requests` holds every request that it has had. */
export async function listenOnLoopback(handle, { path = "/mcp", port = 0 } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    server,
    requests,
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}${path}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
