import type { HttpServer, HttpTarget } from "@toolyard/config";
import { httpTransportFactory } from "../../http/transport-factory.ts";
import type { ServerKind } from "../../server-kind/server-kind.ts";
import { SseTransport } from "./sse-transport.ts";

export const sse: ServerKind<HttpServer, HttpTarget> = {
  startsProcess: false,
  hasRequestStreams: false,
  onlyEra: "legacy",
  createTransportFactory: (server, context) => httpTransportFactory(SseTransport, server, context),
};
