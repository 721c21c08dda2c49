import { Failure } from "@toolyard/base";
import type { Sealer } from "@toolyard/store";
import type { Request } from "../../messages.ts";
import { subjectOf } from "../../mirrored-headers.ts";

const LIFETIME_MS = 60 * 60_000;

/** Where a call stands: parked at a switchboard address, or in a state that its server keeps. */
type RequestState = { parked: string; turn: number } | { server: string };

export interface RequestStates {
  mint(state: RequestState): string;
  open(sealed: unknown): RequestState;
}

/**
 * Seals the `requestState` that a client must echo. It opens only for the same owner and subject:
 * a server sees one credential for the whole team, so it cannot check who answers.
 */
export function requestStates(sealer: Sealer, owner: string, request: Request): RequestStates {
  const binding = (): string => JSON.stringify(["request-state", owner, request.method, subjectOf(request)]);
  return {
    mint: (state) => sealer.seal(JSON.stringify({ state, expires: Date.now() + LIFETIME_MS }), binding()),
    open(sealed) {
      const opened = typeof sealed === "string" ? sealer.open(sealed, binding()) : undefined;
      if (opened === undefined)
        throw new Failure("invalid", "The requestState was not issued for this request.");
      const { state, expires } = JSON.parse(opened);
      if (expires < Date.now())
        throw new Failure("invalid", "The requestState has expired. Start the call again.");
      return state;
    },
  };
}
