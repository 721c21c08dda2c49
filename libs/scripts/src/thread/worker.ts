// The thread that `runScript` starts. The build makes it dist/script-worker.js.
import { on } from "node:events";
import { parentPort } from "node:worker_threads";
import { lowerThreadPriority } from "@toolyard/base/threads";
import type { FromThread, ToThread } from "../messages.ts";
import { type Engine, openEngine } from "./engine.ts";
import { Execution } from "./execution.ts";

/** The next script's engine is made ahead of time. No engine runs two scripts, so nothing passes between them. */
let spare: Engine | undefined;
let execution: Execution | undefined;

async function start({ task, busyUntil }: Extract<ToThread, { type: "start" }>): Promise<void> {
  const { memoryMebibytes } = task.limits;
  const engine = spare?.memoryMebibytes === memoryMebibytes ? spare : await openEngine(memoryMebibytes);
  spare = undefined;
  lowerThreadPriority();
  execution = new Execution(engine, task, busyUntil, (message: FromThread) =>
    parentPort?.postMessage(message),
  );
  execution.start();
}

for await (const [received] of parentPort ? on(parentPort, "message") : []) {
  const message: ToThread = received;
  if (message.type === "start") await start(message);
  else execution?.reply(message.id, message.reply);
  if (execution?.isOver) {
    spare = await openEngine(execution.memoryMebibytes);
    execution = undefined;
  }
}
