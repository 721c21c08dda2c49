import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CACHE } from "../../support/home.mjs";
import { start as startProcess } from "../../support/processes.mjs";
import { installFromCondaForge } from "../../support/programs.mjs";

const VERSION = "3.1.0";
const PREFIX = join(CACHE, `fastmcp-${VERSION}`);
/** With the last two, its HTTP server is as fast as it can be. */
const PACKAGES = ["python=3.12", `fastmcp=${VERSION}`, "uvloop", "httptools"];
const PROXY = fileURLToPath(new URL("../programs/fastmcp_proxy.py", import.meta.url));

export const role = "peer";
export const names = { shared: `FastMCP ${VERSION} \`create_proxy\`, in Python` };

export async function start({ command, args }) {
  const python = join(PREFIX, "bin/python");
  if (!existsSync(python)) installFromCondaForge(PREFIX, PACKAGES);
  const running = startProcess(python, [PROXY, command, ...args], { env: { PATH: process.env.PATH } });
  try {
    const [, port] = await running.printed(/^bound to (\d+)\n/m);
    return { url: `http://127.0.0.1:${port}/mcp`, pids: [running.pid], stop: () => running.stop() };
  } catch (error) {
    await running.stop();
    throw error;
  }
}
