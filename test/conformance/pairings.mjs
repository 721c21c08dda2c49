import { startDefinedServer } from "../fixtures/either-era/start.mjs";
import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { startShim } from "./shim.mjs";
import { REVISIONS, runSuite } from "./suite.mjs";

const SERVER_MODULE = new URL("server.mjs", import.meta.url).href;
/** Each route, with the prefix that it puts on the names of tools and prompts. */
const ROUTES = { "/mcp": "suite__", "/mcp/servers/suite": "" };

const DIMENSIONS = {
  mode: Object.keys(START),
  clientEra: Object.keys(REVISIONS),
  serverEra: [...Object.keys(REVISIONS), "both"],
  transport: ["stdio", "http"],
  route: Object.keys(ROUTES),
};

function nameOf({ mode, clientEra, serverEra, transport, route }) {
  const era = serverEra === "both" ? "dual-era" : serverEra;
  return `${mode}, ${REVISIONS[clientEra]} suite, ${era} ${transport} server, ${route}`;
}

/** Every combination of the dimensions. */
export const PAIRINGS = Object.entries(DIMENSIONS)
  .reduce(
    (partial, [key, values]) => partial.flatMap((one) => values.map((value) => ({ ...one, [key]: value }))),
    [{}],
  )
  .map((pairing) => ({ ...pairing, name: nameOf(pairing) }));

/** A few pairings that have between them each pair of eras, in both modes, on both transports and both routes. */
export const SAMPLE = [
  ["embedded", "legacy", "legacy", "stdio", "/mcp"],
  ["redis", "legacy", "modern", "stdio", "/mcp/servers/suite"],
  ["embedded", "legacy", "both", "http", "/mcp/servers/suite"],
  ["redis", "modern", "legacy", "http", "/mcp"],
  ["embedded", "modern", "modern", "http", "/mcp/servers/suite"],
  ["redis", "modern", "both", "stdio", "/mcp"],
].map((values) =>
  PAIRINGS.find((pairing) => Object.keys(DIMENSIONS).every((key, at) => pairing[key] === values[at])),
);

/** Each pairing has its own gateway, because the suite changes the server's lists and leaves calls waiting. */
export async function checkThroughToolyard({ mode, clientEra, serverEra, transport, route }) {
  const upstream = await startDefinedServer(SERVER_MODULE, {
    era: serverEra,
    transport,
    argument: serverEra,
  });
  // Some checks allow 500 ms, too little to start a process. They also leave questions unanswered,
  // after which a shared legacy process's next question could belong to either call.
  const isolations =
    transport === "http" ? { legacy: "fresh", modern: "fresh" } : { legacy: "session", modern: "shared" };
  // A server with both eras is scored as a user would add it, with no isolation.
  const isolation = isolations[serverEra];
  const home = createHome({
    servers: { suite: { ...upstream.entry, isolation, sampling: true, roots: true } },
    // The suite looks for its tools in the list.
    settings: { tool_discovery: { mode: "eager" } },
  });
  let toolyard;
  let shim;
  try {
    toolyard = await START[mode](home);
    shim = await startShim(toolyard.url + route, ROUTES[route]);
    await toolyard.settled();
    return await runSuite(shim.url, REVISIONS[clientEra]);
  } finally {
    await shim?.close();
    await toolyard?.stop("SIGKILL");
    await upstream.close();
    await home.remove();
  }
}

/** Checks the dual-era server without Toolyard. The suite speaks only HTTP, so this stands for stdio too. */
export async function checkDirectly(clientEra) {
  const upstream = await startDefinedServer(SERVER_MODULE, {
    era: "both",
    transport: "http",
    argument: "both",
  });
  return runSuite(upstream.entry.url, REVISIONS[clientEra]).finally(upstream.close);
}
