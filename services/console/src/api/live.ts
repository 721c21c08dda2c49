import { useEffect } from "react";
import { BASE, queries } from "./client.ts";
import { messagesOf } from "./events.ts";
import { createStore } from "./store.ts";

const MAX_RETRY_MS = 5000;
const SHARED = `toolyard events ${BASE}`;

type Update = { topics: string[] } | { isOffline: true };

/** Whether the stream has been lost, so that what the page shows may be out of date. */
export const isOffline = createStore(false);

/** The topics that are being read again, and whether each has changed once more meanwhile. */
const reading = new Map<string, boolean>();

/**
 * Reads a query again whenever the gateway announces the topic that its key begins with. A browser allows a
 * site six connections, so one tab holds the stream for all of them.
 */
export function useLiveUpdates(): void {
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    const tabs = new BroadcastChannel(SHARED);
    tabs.onmessage = ({ data }) => apply(data);
    const lead = (): Promise<void> =>
      follow(signal, (update) => {
        apply(update);
        tabs.postMessage(update);
      });
    // Browsers offer locks only on HTTPS and loopback. Elsewhere, each tab has a stream of its own.
    (isSecureContext ? navigator.locks.request(SHARED, { signal }, lead) : follow(signal, apply)).catch(
      () => {},
    );
    return () => {
      stop.abort();
      tabs.close();
    };
  }, []);
}

async function follow(signal: AbortSignal, onUpdate: (update: Update) => void): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const response = await fetch(`${BASE}/api/v1/events`, { signal });
      if (response.status === 401) onUpdate({ topics: ["me"] });
      for await (const { topics } of response.ok ? messagesOf(response, signal) : []) {
        failures = 0;
        onUpdate({ topics: [topics].flat().map(String) });
      }
    } catch {
      // Whatever ended the stream, the next one starts by naming every topic.
    }
    if (failures > 0 && !signal.aborted) onUpdate({ isOffline: true });
    await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, MAX_RETRY_MS)));
  }
}

function apply(update: Update): void {
  isOffline.set(() => "isOffline" in update);
  for (const topic of "topics" in update ? update.topics : []) void readAgain(topic);
}

/** A read that is under way is left to finish, or a busy topic would never be shown. */
async function readAgain(topic: string): Promise<void> {
  const isReading = reading.has(topic);
  reading.set(topic, true);
  if (isReading) return;
  const filter = { queryKey: [topic] };
  while (reading.get(topic)) {
    // That read may have started before the change, so another follows it. Only active queries are waited for.
    reading.set(topic, queries.isFetching({ ...filter, type: "active" }) > 0);
    await queries.invalidateQueries(filter, { cancelRefetch: false });
  }
  reading.delete(topic);
}
