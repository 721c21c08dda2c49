import type { Stage } from "../stage.ts";

export const runLocalTool: Stage = (call, next) => next(call);
