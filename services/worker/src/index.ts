export { openWorker, type Worker, type WorkerOptions } from "./worker.ts";
