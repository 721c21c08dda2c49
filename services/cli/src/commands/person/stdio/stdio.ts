import { once } from "node:events";
import { createInterface } from "node:readline";
import { settlesWithin } from "@toolyard/base";
import { type ClientFlags, gatewayUrlOf } from "../../../client/api-client.ts";
import { tokenSourceOf } from "../../../client/credentials.ts";
import { baseUrlOf, GATEWAY_URL, mcpUrlOf } from "../../../options/gateway-url.ts";
import { serviceLogger, watchSignals } from "../../../run/lifecycle.ts";
import { Bridge } from "./bridge.ts";
import { GatewayLink } from "./gateway-link.ts";

/** A script that pipes requests in closes the input at once, so their answers are waited for this long. */
const LAST_ANSWERS_MS = 30_000;

/** Serves MCP on standard input and output, from a running gateway or else from one in this process. */
export async function stdio(flags: ClientFlags): Promise<void> {
  const url = gatewayUrlOf(flags);
  const { stop } = watchSignals();
  if (url !== undefined) {
    const tokenOf = tokenSourceOf(baseUrlOf(url, GATEWAY_URL), flags);
    return serve(new GatewayLink(mcpUrlOf(url), tokenOf), stop);
  }
  const { openLocalGateway } = await import("../../../client/local-gateway.ts");
  const { gateway } = await openLocalGateway(flags, { longLived: true, log: serviceLogger(undefined) });
  try {
    const dial = gateway.serveInProcess();
    const link = new GatewayLink(
      "http://localhost/mcp",
      async () => gateway.tokens.client.value,
      async () => dial(),
    );
    await serve(link, stop);
  } finally {
    await gateway.close(AbortSignal.abort());
  }
}

async function serve(link: GatewayLink, stop: Promise<void>): Promise<void> {
  const bridge = new Bridge(link, write);
  const lines = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
  lines.on("line", (line) => line.trim() && bridge.receive(line));
  await Promise.race([stop, once(lines, "close").then(() => settlesWithin(bridge.idle(), LAST_ANSWERS_MS))]);
  await bridge.close();
}

/** In JSON, a raw line break can only be space between values. */
function write(json: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${json.replace(/[\r\n]/g, " ")}\n`, () => resolve()));
}
