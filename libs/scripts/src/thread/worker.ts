// The thread that `runScript` starts. The build makes it dist/script-worker.js.
import { on } from "node:events";
import { parentPort } from "node:worker_threads";
import { lowerThreadPriority } from "@toolyard/base/threads";
import type { FromThread, ToThread } from "../messages.ts";
import { type Engine, openEngine, replaceEngine } from "./engine.ts";
import { Execution } from "./execution.ts";

/** No engine runs two scripts, so nothing passes between them. The next one's is made ahead of time. */
let engine: Engine | undefined;
let execution: Execution | undefined;

async function start({ task, busyUntil }: Extract<ToThread, { type: "start" }>): Promise<void> {
  const { memoryMebibytes } = task.limits;
  if (engine?.memoryMebibytes !== memoryMebibytes) engine = await openEngine(memoryMebibytes);
  execution = new Execution(engine, task, busyUntil, (message: FromThread) =>
    parentPort?.postMessage(message),
  );
  execution.start();
}

lowerThreadPriority();
for await (const [received] of parentPort ? on(parentPort, "message") : []) {
  const message: ToThread = received;
  if (message.type === "start") await start(message);
  else execution?.reply(message.id, message.reply);
  if (execution?.isOver && engine && !engine.hasGrown) {
    execution = undefined;
    engine = await replaceEngine(engine);
  }
}
