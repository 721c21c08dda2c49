import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { Failure } from "@toolyard/base";
import { WebSocketServer } from "ws";
import { PROTOCOL, SOCKET_OPTIONS } from "./frames.ts";
import { Tunnel } from "./tunnel.ts";

/** Accepts an authenticated upgrade request at the hub. A malformed request gets an error and no tunnel. */
export function acceptTunnel(
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
  onOpen: (tunnel: Tunnel) => void,
): void {
  const offered = request.headers["sec-websocket-protocol"]?.split(",").map((name) => name.trim());
  if (!offered?.includes(PROTOCOL)) {
    throw new Failure("invalid", `This hub's tunnels speak ${PROTOCOL}. Run the same Toolyard on the node.`);
  }
  const options = {
    ...SOCKET_OPTIONS,
    noServer: true,
    clientTracking: false,
    handleProtocols: () => PROTOCOL,
  };
  new WebSocketServer(options).handleUpgrade(request, socket, head, (opened) => onOpen(new Tunnel(opened)));
}
