import { stringifyJson } from "@toolyard/base";
import { SessionExpired, type TransportEvents } from "../transport/transport.ts";
import type { HttpClient, HttpRequest } from "./http-client.ts";
import { Outbox } from "./outbox.ts";

const CHECK_MS = 10_000;
const PING = stringifyJson({ jsonrpc: "2.0", id: "toolyard-session-check", method: "ping" });

/** What the two HTTP transports have in common. */
export abstract class HttpTransport {
  protected readonly client: HttpClient;
  protected readonly events: TransportEvents;
  protected readonly outbox = new Outbox();
  #checking: Promise<boolean> | undefined;
  #isGone = false;

  constructor(client: HttpClient, events: TransportEvents) {
    this.client = client;
    this.events = events;
  }

  /**
   * Distinguishes an expired session from a tool that ran and then failed with the same HTTP status. Only a
   * request to an expired session may be sent again, and only an expired session refuses a ping too.
   */
  protected async throwIfExpired(
    status: number,
    request: Pick<HttpRequest, "url" | "headers">,
  ): Promise<void> {
    if (!mayMeanExpired(status)) return;
    // A ping that was sent before this refusal came can prove that the session is gone, but not that it is there.
    await this.#checking;
    if (!this.#isGone) {
      this.#checking ??= this.#ping(request).finally(() => {
        this.#checking = undefined;
      });
      if (!(await this.#checking)) return;
    }
    this.events.expired();
    throw new SessionExpired(this.client.server);
  }

  async #ping(request: Pick<HttpRequest, "url" | "headers">): Promise<boolean> {
    const reply = await this.client
      .request({ ...request, method: "POST", body: PING, signal: AbortSignal.timeout(CHECK_MS) })
      .catch(() => undefined);
    reply?.body.resume();
    this.#isGone = mayMeanExpired(reply?.status);
    return this.#isGone;
  }
}

/** The specification says 404 for a forgotten session, but many servers say 400, and some 410. */
export function mayMeanExpired(status: number | undefined): boolean {
  return status === 404 || status === 400 || status === 410;
}
