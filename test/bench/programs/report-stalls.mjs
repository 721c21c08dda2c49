// A preload that, at each SIGUSR2, prints the longest time for which the event loop was held since the last.
import { monitorEventLoopDelay } from "node:perf_hooks";

const delays = monitorEventLoopDelay({ resolution: 1 });
let reports = 0;
delays.enable();
process.on("SIGUSR2", () => {
  console.error(`stall ${++reports}: ${delays.max / 1e6} ms`);
  delays.reset();
});
