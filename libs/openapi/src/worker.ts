// The thread that `compileInWorker` starts. The build makes it dist/openapi-worker.js.
import { once } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { compile } from "./compile.ts";

/** Few enough that the main thread takes in each message within a few milliseconds. */
const OPERATIONS_A_MESSAGE = 100;

const { operations, ...rest } = await compile(workerData);
while (parentPort) {
  const part = operations.splice(0, OPERATIONS_A_MESSAGE);
  parentPort.postMessage({ ...rest, operations: part });
  await once(parentPort, "message");
}
