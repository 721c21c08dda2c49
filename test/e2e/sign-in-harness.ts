import { home } from "./harness.ts";
import { guardedServer } from "./team-harness.ts";

/** A user of the command line, with a server "docs" that needs a sign-in. */
export async function setUp(oauth, issuerOptions, metadata, env) {
  const guarded = await guardedServer(oauth, issuerOptions, metadata);
  const user = home({ servers: guarded.servers, env });
  const mcp = (...args) => user.run(["mcp", ...args]);
  const status = async () => JSON.parse((await mcp("status", "--json")).stdout).signIns[0];
  return { ...guarded, user, mcp, status, run: (tool = "whoami") => mcp("run", "docs", tool) };
}
