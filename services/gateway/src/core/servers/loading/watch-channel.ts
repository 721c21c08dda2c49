import { stopAll } from "@toolyard/base";
import type { Store } from "@toolyard/store";

/** Changes are announced; this bounds how long an announcement that was lost in an outage can matter. */
const POLL_MS = 5000;

/** `onChange` hears of changes at once, and `onPoll` is called when one may have been missed. */
export async function watchChannel(
  store: Store,
  channel: string,
  onChange: () => void,
  onPoll: () => void,
): Promise<() => void> {
  const unsubscribe = await store.subscribe(channel, onChange);
  const poll = setInterval(onPoll, POLL_MS).unref();
  return stopAll(unsubscribe, () => clearInterval(poll));
}
