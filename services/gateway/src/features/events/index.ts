import { z } from "@hono/zod-openapi";
import { Counts, deferred, Failure, onAbort, settlesWithin, stopAll } from "@toolyard/base";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { type LiveUpdates, TOPICS, type Topic } from "../../core/identity/live-updates.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { Feature } from "../../inbound/feature.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes } from "../../inbound/http/routes.ts";

const KEEP_ALIVE_MS = 15_000;
const MAX_STREAMS = 5000;
const MAX_STREAMS_EACH = 50;

const followEvents = apiRoute("get", "/events", {
  summary: "Hear when something that you can read has changed",
  responses: {
    200: {
      description: `Events such as {"topics":["jobs"]}. The first has every topic: ${TOPICS.join(", ")}`,
      content: { "text/event-stream": { schema: z.string() } },
    },
    ...problems,
  },
});

interface EventsDeps {
  updates: LiveUpdates;
  servers: Servers;
  views: Views;
  stopping: AbortSignal;
}

/** The one stream that keeps the console's pages current. */
export function createEvents({ updates, servers, views, stopping }: EventsDeps) {
  const open = new Counts();

  const api = createRoutes().openapi(followEvents, async (c) => {
    const { principal } = c.var;
    const view = await viewOf(c, views);
    const changes = new PendingTopics();
    const stopUpdates = await updates.watch(principal, (topic) => changes.add(topic));
    if (open.total >= MAX_STREAMS || open.get(principal.id) >= MAX_STREAMS_EACH) {
      stopUpdates();
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_STREAMS_EACH} event streams for you, or ${MAX_STREAMS} in all, is reached.`,
      );
    }
    open.add(principal.id, 1);
    const stop = stopAll(
      stopUpdates,
      // Each replica knows the servers' states for itself, so these are not announced through the store.
      servers.watch(() => changes.add("servers", "nodes")),
      view.watchLists((kind) => kind === "tools" && changes.add("tools")),
      onAbort(stopping, () => changes.end()),
      onAbort(c.req.raw.signal, () => changes.end()),
    );
    c.header("x-accel-buffering", "no");
    return streamSSE(c, (stream) =>
      changes.sendTo(stream).finally(() => {
        stop();
        open.add(principal.id, -1);
      }),
    );
  });
  return { api } satisfies Feature;
}

/** The topics that a client has yet to be sent. They merge, so nothing piles up behind a slow reader. */
class PendingTopics {
  readonly #topics = new Set<Topic>(TOPICS);
  #changed = deferred();
  #hasEnded = false;

  add(...topics: Topic[]): void {
    for (const topic of topics) this.#topics.add(topic);
    this.#changed.resolve();
  }

  end(): void {
    this.#hasEnded = true;
    this.#changed.resolve();
  }

  async sendTo(stream: SSEStreamingApi): Promise<void> {
    stream.onAbort(() => this.end());
    while (!this.#hasEnded) {
      const topics = [...this.#topics];
      this.#topics.clear();
      this.#changed = deferred();
      await stream.write(topics.length > 0 ? `data: ${JSON.stringify({ topics })}\n\n` : ": keep-alive\n\n");
      await settlesWithin(this.#changed.promise, KEEP_ALIVE_MS);
    }
  }
}
