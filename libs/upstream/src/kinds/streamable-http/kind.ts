import type { HttpServer, HttpTarget } from "@toolyard/config";
import { httpTransportFactory } from "../../http/transport-factory.ts";
import type { ServerKind } from "../../server-kind/server-kind.ts";
import { StreamableHttpTransport } from "./streamable-http-transport.ts";

export const streamableHttp: ServerKind<HttpServer, HttpTarget> = {
  startsProcess: false,
  hasRequestStreams: true,
  // A remote server can gain an era at any time, and asking costs one request.
  probesOtherEra: "always",
  createTransportFactory: (server, context) => httpTransportFactory(StreamableHttpTransport, server, context),
};
