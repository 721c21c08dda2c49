export { createLogger, LOG_LEVELS, type Logger, showQuestion } from "./logger.ts";
export { printable, unmistakable } from "./printable.ts";
