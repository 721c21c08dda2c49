import { finished } from "node:stream/promises";
import { deferred, messageOf, settlesWithin } from "@toolyard/base";
import { HttpListener } from "@toolyard/http-server";
import { warn } from "../output/print.ts";

/** The port is fixed, because some issuers require exactly the redirect URI that was registered. */
const DEFAULT_PORT = 8091;
const TIMEOUT_MS = 10 * 60_000;

type Query = Record<string, string>;

export interface CallbackPort {
  port: number;
  /** Waits for the callback with this state, and tells the browser how `finish` went. */
  receive<T>(state: string | null, finish: (query: Query) => Promise<T>): Promise<T>;
  close(): void;
}

/** Listens on loopback for the browser that an issuer sends back. */
export async function openCallbackPort(chosen: number | undefined): Promise<CallbackPort> {
  let expected: string | null | undefined;
  const arrival = deferred<{ query: Query; answer(status: number, text: string): Promise<unknown> }>();
  const listener = new HttpListener((request, response) => {
    const url = URL.parse(request.url ?? "", "http://127.0.0.1");
    function answer(status: number, text: string): Promise<unknown> {
      response.writeHead(status, {
        "content-type": "text/plain; charset=utf-8",
        "x-content-type-options": "nosniff",
      });
      return finished(response.end(text)).catch(() => {});
    }
    if (url?.pathname !== "/callback" || url.searchParams.get("state") !== expected) {
      return void answer(404, "This is not the sign-in that Toolyard is waiting for.");
    }
    expected = undefined;
    arrival.resolve({ query: Object.fromEntries(url.searchParams), answer });
  });
  const address = await listener.listen("127.0.0.1", chosen ?? DEFAULT_PORT).catch((error) => {
    if (chosen !== undefined) throw error;
    warn(
      `Port ${DEFAULT_PORT} is in use, so the callback goes to another. A client that you registered may not allow that.`,
    );
    return listener.listen("127.0.0.1", 0);
  });

  return {
    port: Number(new URL(address).port),
    async receive(state, finish) {
      expected = state;
      if (!(await settlesWithin(arrival.promise, TIMEOUT_MS)))
        throw new Error("Nobody signed in within 10 minutes.");
      const { query, answer } = await arrival.promise;
      const outcome = finish(query);
      await outcome.then(
        () => answer(200, "You are signed in. You can close this page."),
        (error) => answer(400, `That did not work. ${messageOf(error)}`),
      );
      return outcome;
    },
    close() {
      listener.drain();
      listener.destroy();
    },
  };
}
