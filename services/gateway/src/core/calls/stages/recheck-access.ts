import { Failure } from "@toolyard/base";
import { fingerprint } from "@toolyard/upstream";
import type { Authenticator } from "../../identity/authenticator.ts";
import type { Views } from "../../servers/views/views.ts";
import { type Call, targetOf } from "../call.ts";
import { findTool } from "../find-named.ts";
import { failed, type Outcome } from "../outcome.ts";
import type { RunCall, Stage } from "../stage.ts";

/** Checks a call again after it has been approved, since its caller's rights or its server may have changed meanwhile. */
export function recheckAccess(authenticator: Authenticator, views: Views): Stage {
  async function recheck(call: Call, next: RunCall): Promise<Outcome> {
    const { principal, view, params, caller } = call;
    const target = targetOf(call);
    await views.update(view, await authenticator.principalOf(principal.credential));
    if (target.isBuiltIn) return next(call);
    await call.recheck?.(target.server);
    const { server, definition } = await findTool(view, params.name, caller.signal);
    if (fingerprint(server) === fingerprint(target.server) && definition.name === target.subject)
      return next(call);
    return failed(serverChanged(target.server.name));
  }
  return (call, next) => (call.approvalKeys?.length ? recheck(call, next) : next(call));
}

export function serverChanged(name: string): Failure {
  return new Failure("conflict", `Server "${name}" was changed while the call waited. Nothing was run.`);
}
