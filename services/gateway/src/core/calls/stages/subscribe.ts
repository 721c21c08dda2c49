import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, deferred, Failure, retryAfterOf, settlesWithin, stringOf } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { Notification } from "@toolyard/mcp";
import { SUBSCRIBED } from "@toolyard/upstream";
import { type Call, SUBSCRIBE } from "../call.ts";
import { callContextOf } from "../call-context.ts";
import { failed, type Outcome } from "../outcome.ts";
import type { ResourceLinks } from "../resource-links.ts";
import type { Stage } from "../stage.ts";

/** A subscription that lasted this long was not part of a run of failures. */
const STEADY_MS = 60_000;

interface SubscribeDeps {
  dispatcher: Dispatcher;
  links: ResourceLinks;
  settings: Settings;
}

/**
 * The last stage of a subscription. It returns once the server has accepted. Until the caller's signal
 * aborts, it subscribes again whenever the server is lost, and tells the client to read what it may have missed.
 */
export function subscribe(deps: SubscribeDeps): Stage {
  async function start(call: Call): Promise<Outcome> {
    const seconds = deps.settings.timeoutSeconds;
    const accepted = keepSubscribed(call, deps);
    if (!(await settlesWithin(accepted, seconds * 1000)))
      return failed(
        new Failure("timeout", `The server did not accept the subscription within ${seconds} s.`),
      );
    await accepted;
    return { type: "result", result: {} };
  }
  return (call, next) => (call.method === SUBSCRIBE ? start(call) : next(call));
}

/** Settles with the server's first answer. */
function keepSubscribed(call: Call, { dispatcher, links, settings }: SubscribeDeps): Promise<void> {
  const { view, caller } = call;
  const { signal } = caller;
  const clientUri = call.params.uri;
  const accepted = deferred();
  let wasAccepted = false;

  async function follow(): Promise<never> {
    const { server, uri } = await links.locate(call, clientUri);
    function notify({ method, params }: Notification): void {
      // The caller's profile may have been narrowed since.
      if (!view.catalog.uris.findServer(server.name)) return;
      if (method !== SUBSCRIBED) {
        const updated = stringOf(params?.uri);
        const presented = updated === uri ? clientUri : view.catalog.uris.present(server.name, updated);
        caller.notify({ method, params: { ...params, uri: presented } });
      } else if (wasAccepted) {
        caller.notify({ method: "notifications/resources/updated", params: { uri: clientUri } });
      } else {
        wasAccepted = true;
        accepted.resolve();
      }
    }
    const context = callContextOf(call, server, settings);
    const { hasBothEras, hasSessions } = view.find(server.name)?.tracker?.manifest ?? {};
    // With no session, a legacy HTTP server has no stream on which to send updates.
    const era = hasBothEras && server.transport === "http" && !hasSessions ? "modern" : context.era;
    return dispatcher.subscribe({ ...context, era, uri }, { signal, notify });
  }

  async function keepFollowing(): Promise<void> {
    for (let failures = 1; ; failures++) {
      const started = Date.now();
      const retryAfter = await follow().catch((error) => {
        if (!wasAccepted) throw error;
        return retryAfterOf(error);
      });
      if (Date.now() - started > STEADY_MS) failures = 1;
      await sleep(backoffMs(failures, retryAfter), undefined, { signal, ref: false });
    }
  }

  keepFollowing().catch(accepted.reject);
  return accepted.promise;
}
