export { openWorker } from "./worker.ts";
