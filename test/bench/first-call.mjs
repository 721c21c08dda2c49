import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { millisecondsOf } from "./load.mjs";

const SETTLE_MS = 500;

/** The time of a stdio server's first `echo` on a bare pipe, once it has started: the least that a gateway can take. */
export async function firstCallAlone({ server, answerTo }) {
  const child = spawn(server.command, server.args, { stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  async function request(id, method, params) {
    send({ id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.id === id) return message.result;
    }
  }
  try {
    const clientInfo = { name: "bench", version: "1" };
    await request(1, "initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    send({ method: "notifications/initialized" });
    await sleep(SETTLE_MS);
    return await millisecondsOf(async () => {
      const { content } = await request(2, "tools/call", { name: "echo", arguments: { message: "first" } });
      if (content[0].text !== answerTo("first")) throw new Error("The server gave a wrong answer.");
    });
  } finally {
    child.kill();
    await exited;
  }
}
