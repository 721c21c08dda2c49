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
/** A stream is given up after this many resumptions in a row that bring no event. */
const MAX_EMPTY_RESUMPTIONS = 5;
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

  /**
   * The JSON texts in the reply to a POST. A stream whose events have ids is resumed when it breaks or ends, so
   * the caller stops reading once it has its response.
   */
  async *resumingTextsIn(
    first: Dispatcher.ResponseData,
    { headers, signal }: Pick<LinkRequest, "headers" | "signal">,
  ): AsyncGenerator<string> {
    let reply = first;
    let lastEventId: string | undefined;
    let emptyResumptions = 0;
    function onEventId(id: string): void {
      lastEventId = id;
      emptyResumptions = 0;
    }
    for (;;) {
      try {
        yield* textsIn(reply, onEventId);
      } catch (error) {
        if (lastEventId === undefined) throw error;
      }
      if (lastEventId === undefined || emptyResumptions++ === MAX_EMPTY_RESUMPTIONS) return;
      await sleep(RETRY_MS, undefined, { signal });
      const resuming = { ...headers, "last-event-id": lastEventId };
      reply = await this.send({ method: "GET", headers: resuming, signal, isRepeatable: true }).catch(
        (error) => {
          throw new Error("its stream broke, and could not be resumed", { cause: error });
        },
      );
      if (reply.statusCode !== 200) return void (await reply.body.dump());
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
export async function* textsIn(
  { headers, body }: Dispatcher.ResponseData,
  onEventId?: (id: string) => void,
): AsyncGenerator<string> {
  if (!`${headers["content-type"]}`.includes("event-stream"))
    return yield* [await body.text()].filter(Boolean);
  const events = ReadableStream.from(body)
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { id, data } of events) {
    if (id) onEventId?.(id);
    if (data) yield data;
  }
}
