import { startOnLoopback } from "../on-loopback.mjs";
import { peerScript, peerVersion } from "../peers.mjs";

/** These flags turn off work that the load does not need: keeping replies for replay, and telling the eras apart. */
const FASTEST = ["--no-eventStore", "--no-modern"];

export const role = "peer";
export const names = { shared: `mcp-proxy ${peerVersion("mcp-proxy")} \`${FASTEST.join(" ")}\`` };

export function start({ command, args }) {
  const options = ["--host=127.0.0.1", "--server=stream", ...FASTEST];
  return startOnLoopback(peerScript("mcp-proxy"), [...options, "--", command, ...args]);
}
