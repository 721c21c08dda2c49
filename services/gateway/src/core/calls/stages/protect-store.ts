import { isJobRun } from "../call.ts";
import type { Stage } from "../stage.ts";
import type { StoreGuard } from "../store-guard.ts";

/** Refuses a call for whose audit entry the store is too full. A job was admitted when it was submitted. */
export function protectStore(guard: StoreGuard): Stage {
  return (call, next) => {
    const admitting = isJobRun(call) ? undefined : guard.admit(call.principal);
    return admitting ? admitting.then(() => next(call)) : next(call);
  };
}
