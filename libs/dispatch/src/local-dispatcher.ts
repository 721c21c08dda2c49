import { Failure } from "@toolyard/base";
import { clearStateRecords, conversationIdOf, Upstreams } from "@toolyard/upstream";
import type { Dispatcher, DispatcherOptions } from "./dispatcher.ts";

/** Runs everything in this process. */
export function createLocalDispatcher(
  options: DispatcherOptions,
  upstreams = new Upstreams(options),
): Dispatcher {
  return {
    whyCannotStart: (server) => upstreams.whyCannotStart(server),
    warningsAbout: (server) => upstreams.warningsAbout(server),
    sandboxOf: (server) => options.sandbox.statusOf(server),
    discover: (server, signal, listWaitMs) => upstreams.discover(server, signal, listWaitMs),
    call: (call, caller, durable) => upstreams.call(call, caller, durable && (() => durable.onStart())),
    // This dispatcher gives out no handles, so the handle is from a deployment that had workers.
    rejoin: () =>
      Promise.reject(new Failure("interrupted", "The call ran on a worker, and there are none here.")),
    discard: async () => {},
    subscribe: (subscription, subscriber) => upstreams.subscribe(subscription, subscriber),
    release(name) {
      upstreams.release(name, conversationIdOf(name));
      return clearStateRecords(options.store, conversationIdOf(name));
    },
    releasePerson: async (person) => upstreams.releasePerson(person),
    removePerson: (person) => upstreams.removePerson(person),
    retire: (fingerprint) => upstreams.retire(fingerprint),
    retireWhenUnused: (fingerprint) => upstreams.retireWhenUnused(fingerprint),
    close: () => upstreams.close(),
  };
}
