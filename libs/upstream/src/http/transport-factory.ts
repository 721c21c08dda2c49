import type { HttpServer, HttpTarget } from "@toolyard/config";
import type { Transport, TransportEvents, TransportFactory } from "../transport/transport.ts";
import type { Authoriser } from "./authoriser.ts";
import { BearerAuth } from "./bearer-auth.ts";
import { Cookies } from "./cookies.ts";
import { HttpClient, type HttpClientOptions } from "./http-client.ts";

/** Opens transports over HTTP, which share the server's OAuth tokens. */
export function httpTransportFactory(
  TransportClass: new (client: HttpClient, events: TransportEvents) => Transport,
  server: HttpServer,
  { agent, limits, authoriser }: Omit<HttpClientOptions, "auth" | "cookies"> & { authoriser?: Authoriser },
): TransportFactory<HttpTarget> {
  const auth = BearerAuth.of(server, authoriser);
  return {
    auth,
    open: (target, events, connection) => {
      const options = { agent, limits, auth, cookies: new Cookies(connection) };
      return new TransportClass(new HttpClient(server.name, target, options), events);
    },
  };
}
