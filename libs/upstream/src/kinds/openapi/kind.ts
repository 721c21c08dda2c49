import type { HttpServer, HttpTarget } from "@toolyard/config";
import { BearerAuth } from "../../http/bearer-auth.ts";
import type { ServerKind } from "../../server-kind/server-kind.ts";
import { OpenApiTransport } from "./openapi-transport.ts";
import type { RestApi } from "./rest-api.ts";

/** A REST API, which Toolyard itself presents as a server with no sessions. */
export const openapi: ServerKind<HttpServer, HttpTarget> = {
  startsProcess: false,
  hasRequestStreams: true,
  onlyEra: "legacy",
  createTransportFactory(server, context) {
    const auth = BearerAuth.of(server, context.authoriser);
    let api: Promise<RestApi> | undefined;
    return {
      auth,
      open(target, events) {
        // Most gateways have no such server, and never load this code.
        api ??= import("./rest-api.ts").then(({ RestApi }) => new RestApi(server, target, auth, context));
        return new OpenApiTransport(api, events);
      },
    };
  },
};
