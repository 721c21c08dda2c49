import { Failure } from "@toolyard/base";
import { conversationIdOf, StateLedger, Upstreams } from "@toolyard/upstream";
import type { Dispatcher, DispatcherOptions } from "./dispatcher.ts";

/** Runs everything in this process. */
export function createLocalDispatcher(
  options: DispatcherOptions,
  upstreams = new Upstreams(options),
): Dispatcher {
  const { sandbox } = options;
  const ledger = new StateLedger(options.store);
  return {
    whyCannotStart: (server) => upstreams.whyCannotStart(server),
    warningsAbout: (server) => (server.transport === "stdio" ? sandbox.warningsAbout(server) : []),
    sandboxOf: (server) => sandbox.statusOf(server),
    discover: (server, signal) => upstreams.discover(server, signal),
    call: (call, line, durable) => upstreams.call(call, line, durable && (() => durable.onStart())),
    // No call of this dispatcher has a place.
    rejoin: () =>
      Promise.reject(new Failure("interrupted", "The call ran on a worker, and there are none here.")),
    discard: async () => {},
    subscribe: (subscription, subscriber) => upstreams.subscribe(subscription, subscriber),
    release(name) {
      upstreams.release(name, conversationIdOf(name));
      return ledger.clear(conversationIdOf(name));
    },
    retire: (fingerprint) => upstreams.retire(fingerprint),
    forget: (fingerprint) => upstreams.forget(fingerprint),
    close: () => upstreams.close(),
  };
}
