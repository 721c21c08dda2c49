import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "@toolyard/base";
import { ConnectError, type Dial, HttpAgent, networkReasonOf } from "@toolyard/http-client";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Dispatcher } from "undici";
import type { TokenSource } from "../../../client/credentials.ts";
import { IDENTITY } from "../../../options/identity.ts";

/** A request waits this long for a gateway that is restarting. Clients allow a server 30 s to start. */
const RESTART_MS = 20_000;
const RETRY_MS = 250;
/** The gateway writes every 15 s, so a longer silence means that the connection is dead, as after a sleep. */
const SILENCE_MS = 60_000;
/** What a proxy answers while it has no gateway behind it. */
const PROXY_STATUSES = [502, 503, 504];

export interface LinkRequest {
  method: "GET" | "POST" | "DELETE";
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** Whether it does no harm for the gateway to get the request twice. */
  isRepeatable: boolean;
}

/** HTTP to a gateway's MCP route. It waits for a gateway that is away, and never repeats what may have run. */
export class GatewayLink {
  readonly url: string;
  readonly #tokenOf: TokenSource;
  readonly #agent: HttpAgent;

  constructor(url: string, tokenOf: TokenSource, dial?: Dial) {
    this.url = url;
    this.#tokenOf = tokenOf;
    this.#agent = new HttpAgent({ silenceMs: SILENCE_MS, dial });
  }

  async send(sent: LinkRequest, url = this.url): Promise<Dispatcher.ResponseData> {
    const deadline = Date.now() + RESTART_MS;
    for (;;) {
      try {
        return await this.#sendOnce(sent, url);
      } catch (error) {
        if (!(error instanceof Failure && error.kind === "unavailable") || Date.now() > deadline) throw error;
      }
      await sleep(RETRY_MS, undefined, { signal: sent.signal });
    }
  }

  /** The failure of a request that the gateway may have received. */
  lost(reason: unknown, isRepeatable: boolean): Failure {
    const text = `The gateway at ${this.url} did not answer: ${networkReasonOf(reason)}.`;
    if (isRepeatable) return new Failure("unavailable", text);
    return new Failure("outcome_unknown", `${text} The call may have run, and was not sent again.`);
  }

  async #sendOnce(sent: LinkRequest, url: string): Promise<Dispatcher.ResponseData> {
    const { method, body, signal, isRepeatable } = sent;
    const token = await this.#tokenOf().catch((error) => {
      // A sign-in that has ended has no cause. Any other failure to renew one may pass.
      throw new Failure(error.cause ? "unavailable" : "unauthenticated", error.message);
    });
    const headers = {
      ...sent.headers,
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "user-agent": `toolyard-stdio/${IDENTITY.version}`,
      ...(body && { "content-type": "application/json" }),
    };
    const reply = await this.#agent
      .request(new URL(url), { method, headers, body, signal })
      .catch((error) => {
        throw this.lost(error, isRepeatable || error instanceof ConnectError);
      });
    if (!PROXY_STATUSES.includes(reply.statusCode) || /json/.test(`${reply.headers["content-type"]}`))
      return reply;
    await reply.body.dump();
    throw this.lost(`a proxy sent HTTP ${reply.statusCode}`, isRepeatable);
  }
}

/** The JSON texts in a reply, whether it is one document or a stream of events. */
export async function* textsIn({ headers, body }: Dispatcher.ResponseData): AsyncGenerator<string> {
  if (!`${headers["content-type"]}`.includes("event-stream"))
    return yield* [await body.text()].filter(Boolean);
  const events = ReadableStream.from(body)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) if (data) yield data;
}
