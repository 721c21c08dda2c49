import type { JsonObject } from "@toolyard/base";
import { type Call, targetOf } from "../call.ts";
import type { Outcome } from "../outcome.ts";
import type { Stage } from "../stage.ts";

/** Ends a call whose tool the gateway runs itself. */
export const runLocalTool: Stage = (call, next) => {
  const { run } = targetOf(call);
  return run ? runHere(call, run) : next(call);
};

async function runHere(call: Call, run: (call: Call) => Promise<JsonObject>): Promise<Outcome> {
  if (call.job?.step === "attempt") await call.job.durable.onStart();
  call.isRunningHere = true;
  return { type: "result", result: await run(call) };
}
