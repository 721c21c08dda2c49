import { Failure } from "@toolyard/base";
import type { Sealer } from "@toolyard/store";
import type { Request } from "../../messages.ts";
import { subjectOf } from "../../mirrored-headers.ts";

const LIFETIME_MS = 60 * 60_000;

/** `parked` is the RPC address of a suspended call. `server` is the upstream server's own `requestState`. */
type RequestState = { parked: string; turn: number } | { server: string };

export interface RequestStateCodec {
  seal(state: RequestState): string;
  open(sealed: unknown): RequestState;
}

/**
 * Encrypts the `requestState` that a client must echo, and binds it to the owner and the subject. A server sees
 * one credential for the whole team, so the server itself cannot check who answers.
 */
export function requestStateCodec(sealer: Sealer, owner: string, request: Request): RequestStateCodec {
  const binding = (): string => JSON.stringify(["request-state", owner, request.method, subjectOf(request)]);
  return {
    seal: (state) => sealer.seal(JSON.stringify({ state, expires: Date.now() + LIFETIME_MS }), binding()),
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
