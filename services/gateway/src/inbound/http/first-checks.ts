import { Socket } from "node:net";
import type { Settings } from "@toolyard/config";
import { createHostCheck } from "@toolyard/http-server";
import { REQUEST_ID, requestIdIn } from "@toolyard/telemetry";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { RequestContext } from "./context.ts";

/** Returns a promise if the request must wait for this replica to catch up with a change of the servers. */
export type FirstChecks = (c: RequestContext) => Promise<unknown> | undefined;

/** Gives a request its id and its base URL, and refuses a `Host` or an `Origin` that is not served. */
export function createFirstChecks({ serve }: Settings, loader: ServerLoader): FirstChecks {
  const checkHost = createHostCheck(
    serve.publicUrl ? [serve.publicUrl, ...serve.allowedHosts] : serve.allowedHosts,
  );
  return (c) => {
    const requestId = requestIdIn(c.req.header(REQUEST_ID));
    c.set("requestId", requestId);
    c.env.outgoing?.setHeader(REQUEST_ID, requestId);
    const host = c.req.header("host");
    checkHost(host, c.req.header("origin"));
    // Anyone can send a forwarding header, so none is read for this.
    if (c.env.incoming?.socket instanceof Socket) c.set("baseUrl", serve.publicUrl ?? `http://${host}`);
    return loader.catchingUp;
  };
}
