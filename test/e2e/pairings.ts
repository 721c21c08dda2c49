import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startOffer } from "../fixtures/either-era/start.mjs";
import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { MODE, messagesOf, openWire, toolyard } from "./harness.ts";

const SHOWCASE = new URL("../fixtures/either-era/showcase.mjs", import.meta.url).href;

export const ERAS = ["legacy", "modern"];
export const SERVER_KINDS = ERAS.flatMap((era) => ["stdio", "http"].map((transport) => ({ era, transport })));

/** The mcp.json entry of a real SDK server that shows off the protocol, for the length of the test. */
export async function showcase(name, { era = "legacy", transport = "stdio", ...options } = {}) {
  const { entry, close } = await startOffer(SHOWCASE, { era, transport, argument: name });
  onTestFinished(close);
  return { ...entry, ...options };
}

/** Toolyard in front of one such server, named "show". */
export async function toolyardBefore(server, options = {}) {
  const running = await toolyard({ servers: { show: await showcase("show", server) }, ...options });
  return { ...running, mcp: `${running.url}/mcp` };
}

/** The same, once for all the tests of a `describe` that change nothing. It is filled in before they run. */
export function sharedToolyardBefore({ era, transport, ...options }) {
  const shared = {};
  const endings = [];
  beforeAll(async () => {
    const { entry, close } = await startOffer(SHOWCASE, { era, transport, argument: "show" });
    const folder = createHome({ servers: { show: { ...entry, ...options } } });
    endings.push(close, folder.remove);
    const running = await START[MODE](folder);
    endings.push(running.stop);
    Object.assign(shared, running, { mcp: `${running.url}/mcp` });
    await running.settled();
  });
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
  });
  return shared;
}

/** A client with its notification stream open, subscribed to the `uris`. `heard` fills as they come. */
export async function hear(era, url, uris = [], options = {}) {
  const wire = await openWire(era, url, options);
  const leaving = new AbortController();
  const { signal } = leaving;
  onTestFinished(() => leaving.abort());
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
  const heard = [];
  async function collect() {
    for await (const message of messages) heard.push(message);
  }
  return { wire, heard, ended: collect().catch(() => {}), leave: () => leaving.abort() };
}
