import { objectOf } from "@toolyard/base";
import { HttpAgent, networkReasonOf } from "@toolyard/http-client";
import { isLoopback } from "@toolyard/http-server";

const TIMEOUT_MS = 10_000;

/** What a gateway tells a client that has no token. */
export interface Advertised {
  /** The base URL that the gateway takes for its own. */
  url: string;
  isOwnAuthorizationServer: boolean;
}

export async function readAdvertised(base: string): Promise<Advertised> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const metadata = new URL(`${base}/.well-known/oauth-protected-resource/mcp`);
  const reply = await new HttpAgent().request(metadata, { method: "GET", signal }).catch((error) => {
    throw new Error(`The gateway at ${base} did not answer: ${networkReasonOf(error)}.`);
  });
  const {
    resource,
    authorization_servers: servers,
    detail,
  } = objectOf(await reply.body.json().catch(() => {}));
  if (typeof resource !== "string") {
    const redirect = reply.headers.location && `It redirects to ${reply.headers.location}`;
    throw new Error(
      `${base} answered HTTP ${reply.statusCode}. ${detail ?? redirect ?? "Is Toolyard running there?"}`,
    );
  }
  const url = resource.replace(/\/mcp$/, "");
  return { url, isOwnAuthorizationServer: [servers].flat().includes(url) };
}

/** Whether tokens that are sent to the URL cross a network unencrypted. */
export function isPlainHttp(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === "http:" && !isLoopback(hostname);
}
