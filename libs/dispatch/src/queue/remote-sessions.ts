import { setTimeout as sleep } from "node:timers/promises";
import { isFailure, messageOf, objectOf, onAbort } from "@toolyard/base";
import { EndpointGone, type MessageBus, RpcBus, type Store } from "@toolyard/store";
import {
  type Call,
  conversationIdOf,
  type Subscriber,
  type Subscription,
  subscriptionEnded,
  type Upstreams,
} from "@toolyard/upstream";
import type { Dispatcher } from "../dispatcher.ts";
import { lostDuringCall, NotRun, notRunIfStoreFailed } from "../errors.ts";
import { RECONNECT_MS } from "../protocol/channels.ts";
import { RemoteCallers } from "../protocol/remote-callers.ts";
import { serveCaller } from "../protocol/serve-caller.ts";
import { Placement } from "../scheduling/placement.ts";

const RELEASES_CHANNEL = "remote-sessions:released";
const PEOPLE_CHANNEL = "remote-sessions:released-people";
const RETRY_MS = 100;

/**
 * What one gateway sends to the owner of a connection. `line` is the caller's RPC address. For a job, the
 * owner asks at `start` when the call's turn has come.
 */
type ForwardedWork = { line: string; start?: string } & ({ call: Call } | { subscription: Subscription });

export interface RemoteSessionsOptions {
  store: Store;
  /** Sealed with a key that workers do not have, since they must not see an HTTP server's entry or calls. */
  gatewayBus: MessageBus;
  /** Aborts when this gateway starts to stop, and takes no more calls from the others. */
  stopping: AbortSignal;
  /** Adds a forwarded call to those that shutdown waits for. Returns the function that removes it. */
  trackForwardedCall(call: Pick<AbortController, "abort">): () => void;
}

/** Keeps a caller's connection to an HTTP server on one gateway, to which the others forward its calls. */
export async function openRemoteSessions(
  { store, gatewayBus: messages, stopping, trackForwardedCall }: RemoteSessionsOptions,
  local: Upstreams,
): Promise<Pick<Dispatcher, "call" | "subscribe" | "release" | "releasePerson" | "close">> {
  await messages.listen(RELEASES_CHANNEL, (name) =>
    local.release(String(name), conversationIdOf(String(name))),
  );
  await messages.listen(PEOPLE_CHANNEL, (person) => local.releasePerson(String(person)));
  const rpc = await RpcBus.open(messages, "remote-sessions:");
  const callers = new RemoteCallers(rpc);
  const endpoint = rpc.serve<ForwardedWork>((work, context) => {
    const { signal } = context;
    if ("subscription" in work)
      return local.subscribe(work.subscription, callers.channelTo(work.line, signal));
    context.owner = work.call.person;
    const controller = new AbortController();
    onAbort(signal, () => controller.abort(signal.reason));
    const untrack = trackForwardedCall(controller);
    const { start } = work;
    const onStart = start === undefined ? undefined : (): Promise<void> => rpc.request(start, {});
    return local.call(work.call, callers.channelTo(work.line, controller.signal), onStart).finally(untrack);
  });
  onAbort(stopping, endpoint.close);

  async function runOnOwner<Work extends Call | Subscription>(
    work: Work,
    caller: Subscriber,
    runHere: (placed: Work) => Promise<unknown>,
    start?: string,
  ): Promise<unknown> {
    const callerEndpoint = serveCaller(rpc, caller, "method" in work ? work : undefined);
    const placement = new Placement(store, work);
    const stopKeepingAlive = placement.keepAlive();
    let giveUpAt: number | undefined;
    let mayHaveRun = false;
    try {
      for (;;) {
        const owner = (await placement.owner()) ?? (await placement.assign(endpoint.address));
        if (!owner) continue;
        const placed = { ...work, placementId: owner.placementId };
        mayHaveRun = true;
        if (owner.address === endpoint.address) return await runHere(placed);
        try {
          const forwarded = "method" in placed ? { call: placed } : { subscription: placed };
          const { signal } = caller;
          return await rpc.request(
            owner.address,
            { ...forwarded, line: callerEndpoint.address, start },
            { signal },
          );
        } catch (error) {
          if (!(error instanceof EndpointGone)) throw error;
          if (error.mayHaveArrived) throw lostDuringCall("gateway", work.server.name);
        }
        mayHaveRun = false;
        giveUpAt ??= Date.now() + RECONNECT_MS;
        if (Date.now() > giveUpAt) await placement.dropLostOwner(owner, "gateway");
        else await sleep(RETRY_MS);
      }
    } catch (error) {
      throw mayHaveRun ? error : notRunIfStoreFailed(error);
    } finally {
      stopKeepingAlive();
      callerEndpoint.close();
    }
  }

  return {
    async call(call, caller, durable) {
      if (!durable) return objectOf(await runOnOwner(call, caller, (placed) => local.call(placed, caller)));
      let starting: Promise<void> | undefined;
      const onStart = (): Promise<void> => (starting ??= durable.onStart());
      const { address, close } = rpc.serve(onStart);
      try {
        return objectOf(
          await runOnOwner(call, caller, (placed) => local.call(placed, caller, onStart), address),
        );
      } catch (error) {
        // A refused start is thrown from here, since an error that has crossed to the owner has lost its class.
        await starting;
        throw !starting && isFailure(error, "outcome_unknown", "interrupted")
          ? new NotRun(messageOf(error))
          : error;
      } finally {
        close();
      }
    },
    async subscribe(subscription, subscriber) {
      await runOnOwner(subscription, subscriber, (placed) => local.subscribe(placed, subscriber));
      throw subscriptionEnded(subscription.server.name);
    },
    release: async (name) => void (await messages.send(RELEASES_CHANNEL, name)),
    releasePerson: async (person) => void (await messages.send(PEOPLE_CHANNEL, person)),
    close: async () => rpc.close(),
  };
}
