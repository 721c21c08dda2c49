export { createLogger, LOG_LEVELS, type Logger, showQuestion } from "./logger.ts";
export { type Counter, type Histogram, Metrics } from "./metrics.ts";
export { levelOf } from "./outcome-level.ts";
export { escapeInvisible, printable } from "./printable.ts";
export { REQUEST_ID, requestIdIn } from "./request-id.ts";
