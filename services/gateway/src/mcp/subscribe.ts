import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, deferred, Failure, settlesWithin, stringOf } from "@toolyard/base";
import { maskText } from "@toolyard/config";
import type { Notification } from "@toolyard/mcp";
import { SUBSCRIBED, type Subscriber } from "@toolyard/upstream";
import type { Principal } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import { usageOf } from "../pipeline/usage.ts";
import type { View } from "../servers/view.ts";

/** A subscription that lasted this long was not part of a run of failures. */
const STEADY_MS = 60_000;

export interface Wish {
  principal: Principal;
  view: View;
  uri: string;
  affinity: string;
}

/**
 * Resolves once the server has accepted the subscription. From then until the signal aborts it is
 * renewed whenever the server is lost, and the client is told to read what it may have missed.
 */
export async function subscribe(parts: Parts, wish: Wish, { signal, notify }: Subscriber): Promise<void> {
  const { principal, view, affinity } = wish;
  const accepted = deferred();
  let wasAccepted = false;

  async function follow(): Promise<never> {
    const { server, uri } = await parts.links.locate(principal, view, wish.uri, signal);
    if (!wasAccepted)
      parts.audit.note(principal, {
        action: "resources/subscribe",
        server: server.name,
        subject: maskText(uri, view.secrets),
        outcome: "ok",
      });
    function relay({ method, params }: Notification): void {
      // The caller's profile may have been narrowed since.
      if (!view.catalog.uris.serves(server.name)) return;
      if (method !== SUBSCRIBED) {
        const updated = stringOf(params?.uri);
        const presented = updated === uri ? wish.uri : view.catalog.uris.present(server.name, updated);
        notify({ method, params: { ...params, uri: presented } });
      } else if (wasAccepted) {
        notify({ method: "notifications/resources/updated", params: { uri: wish.uri } });
      } else {
        wasAccepted = true;
        accepted.resolve();
      }
    }
    const usage = usageOf(parts, wish, server, affinity);
    const { hasBothEras, hasSessions } = view.find(server.name)?.tracker?.offer ?? {};
    // With no session, a legacy HTTP server has no stream on which to send updates.
    const era = hasBothEras && server.transport === "http" && !hasSessions ? "modern" : usage.era;
    return parts.dispatcher.subscribe({ ...usage, era, uri }, { signal, notify: relay });
  }

  async function keepFollowing(): Promise<void> {
    for (let failures = 1; ; failures++) {
      const started = Date.now();
      await follow().catch((error) => {
        if (!wasAccepted) throw error;
      });
      if (Date.now() - started > STEADY_MS) failures = 1;
      await sleep(backoffMs(failures), undefined, { signal, ref: false });
    }
  }

  keepFollowing().catch(accepted.reject);
  const seconds = parts.settings.timeoutSeconds;
  if (await settlesWithin(accepted.promise, seconds * 1000)) return accepted.promise;
  throw new Failure("timeout", `The server did not accept the subscription within ${seconds} s.`);
}
