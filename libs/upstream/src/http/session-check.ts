import { stringifyJson } from "@toolyard/base";
import type { HttpClient, HttpRequest } from "./http-client.ts";

const CHECK_MS = 10_000;
const PING = stringifyJson({ jsonrpc: "2.0", id: "toolyard-session-check", method: "ping" });

/**
 * Distinguishes an expired session from a tool that ran and then failed with the same HTTP status. Only a
 * request to an expired session may be sent again, and only an expired session refuses a ping too.
 */
export class SessionCheck {
  readonly #client: HttpClient;
  #checking: Promise<boolean> | undefined;
  #isGone = false;

  constructor(client: HttpClient) {
    this.#client = client;
  }

  /** The specification says 404 for a forgotten session, but many servers say 400. */
  async isGone(status: number, request: Pick<HttpRequest, "url" | "headers">): Promise<boolean> {
    if (status !== 404 && status !== 400) return false;
    // A ping that was sent before this refusal came can prove that the session is gone, but not that it is there.
    await this.#checking;
    if (this.#isGone) return true;
    this.#checking ??= this.#ping(request).finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #ping(request: Pick<HttpRequest, "url" | "headers">): Promise<boolean> {
    const reply = await this.#client
      .request({ ...request, method: "POST", body: PING, signal: AbortSignal.timeout(CHECK_MS) })
      .catch(() => undefined);
    reply?.body.resume();
    this.#isGone = reply?.status === 404 || reply?.status === 400;
    return this.#isGone;
  }
}
