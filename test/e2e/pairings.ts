import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startDefinedServer } from "../fixtures/either-era/start.mjs";
import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { MODE, messagesOf, openWire, toolyard } from "./harness.ts";

const SHOWCASE = new URL("../fixtures/either-era/showcase.mjs", import.meta.url).href;

export const ERAS = ["legacy", "modern"];
export const SERVER_KINDS = ERAS.flatMap((era) => ["stdio", "http"].map((transport) => ({ era, transport })));

/** The mcp.json entry of a real SDK server that shows off the protocol, for the length of the test. */
export async function showcase(name, { era = "legacy", transport = "stdio", ...options } = {}) {
  const { entry, close } = await startDefinedServer(SHOWCASE, { era, transport, argument: name });
  onTestFinished(close);
  return { ...entry, ...options };
}

/** Toolyard in front of one such server, named "show". */
export async function toolyardWithShowcase(server, options = {}) {
  const running = await toolyard({ servers: { show: await showcase("show", server) }, ...options });
  return { ...running, mcp: `${running.url}/mcp` };
}

/** One such Toolyard for all the tests of a `describe`, which must change nothing. `beforeAll` fills it in. */
export function sharedToolyardWithShowcase({ era, transport, ...options }) {
  const shared = {};
  const cleanups = [];
  beforeAll(async () => {
    const { entry, close } = await startDefinedServer(SHOWCASE, { era, transport, argument: "show" });
    const folder = createHome({ servers: { show: { ...entry, ...options } } });
    cleanups.push(close, folder.remove);
    const running = await START[MODE](folder);
    cleanups.push(running.stop);
    Object.assign(shared, running, { mcp: `${running.url}/mcp` });
    await running.settled();
  });
  afterAll(async () => {
    for (const end of cleanups.reverse()) await end();
  });
  return shared;
}

/** A client with its notification stream open, subscribed to the `uris`. `received` fills as they come. */
export async function openListener(era, url, uris = [], options = {}) {
  const wire = await openWire(era, url, options);
  const listening = new AbortController();
  const { signal } = listening;
  onTestFinished(() => listening.abort());
  const notifications = {
    toolsListChanged: true,
    promptsListChanged: true,
    resourcesListChanged: true,
    resourceSubscriptions: uris,
  };
  const messages = messagesOf(
    await (era === "legacy"
      ? fetch(url, { headers: wire.headers, signal })
      : wire.post(
          { id: "listening", method: "subscriptions/listen", params: { notifications } },
          { signal },
        )),
  );
  if (era === "modern") await messages.next();
  else for (const uri of uris) await wire.result("resources/subscribe", { uri });
  const received = [];
  async function collect() {
    for await (const message of messages) received.push(message);
  }
  return { wire, received, ended: collect().catch(() => {}), disconnect: () => listening.abort() };
}
