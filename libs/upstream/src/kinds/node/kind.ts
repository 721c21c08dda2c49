import { MAX_BODY_BYTES } from "@toolyard/mcp";
import { httpTransportFactory } from "../../http/transport-factory.ts";
import { streamableHttp } from "../streamable-http/kind.ts";
import { StreamableHttpTransport } from "../streamable-http/streamable-http-transport.ts";

/** A node that the gateway connects to. Headers tell it whom a call is for, and only the modern era has them. */
export const directNode: typeof streamableHttp = { ...streamableHttp, probesOtherEra: "never" };

/**
 * A node that connects to the gateway. Any member can mount one, so it may send no more than their
 * client may, and its lists are short because everyone waits while a list is checked.
 */
export const reverseNode: typeof streamableHttp = {
  ...directNode,
  listLimits: { entries: 2000, mebibytes: 2 },
  createTransportFactory: (server, { tunnelAgent, authoriser }) =>
    httpTransportFactory(StreamableHttpTransport, server, {
      agent: tunnelAgent,
      authoriser,
      limits: { bytes: MAX_BODY_BYTES, listValues: 300_000 },
    }),
};
