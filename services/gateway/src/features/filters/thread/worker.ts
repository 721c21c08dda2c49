// The thread that `Scanner` starts. The build makes it dist/filters-worker.js.
import { parentPort } from "node:worker_threads";
import { scan } from "./scan.ts";

parentPort?.on("message", async (request) => parentPort?.postMessage(await scan(request)));
