import { startForMember } from "../../support/member.mjs";

export const role = "toolyard";
export const names = { shared: "Toolyard", fresh: "Toolyard" };

/** On the endpoint for all servers, with a member's token. */
export async function start(server, isolation) {
  const { url, token, processes, stop } = await startForMember({ bench: { ...server, isolation } });
  return { url: `${url}/mcp`, token, prefix: "bench__", pids: processes.map(({ pid }) => pid), stop };
}
