import { stringOf } from "@toolyard/base";
import { maskText } from "@toolyard/config";
import type { Call } from "./call.ts";

const MAX_SUBJECT_LENGTH = 500;

/** The server and the subject of a call, in a form that is safe to log. */
export function describeCall({ view, method, params, target }: Call): { server?: string; subject: string } {
  const subject = (target?.subject ?? stringOf(params.name ?? params.uri)).slice(0, MAX_SUBJECT_LENGTH);
  return {
    server: target?.server.name ?? view.onlyServer,
    // A URI may hold a password or a signature.
    subject: method.startsWith("resources/") ? maskText(subject, view.secrets) : subject,
  };
}
