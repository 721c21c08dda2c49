import { bounded, stringOf } from "@toolyard/base";
import { maskText } from "@toolyard/config";
import type { Call } from "./call.ts";

const MAX_METHOD_LENGTH = 100;
const MAX_SUBJECT_LENGTH = 500;

/** The method, the server and the subject of a call, in a form that is safe to log. */
export function describeCall({ view, method, params, target }: Call): {
  action: string;
  server?: string;
  subject: string;
} {
  const subject = bounded(target?.subject ?? stringOf(params.name ?? params.uri), MAX_SUBJECT_LENGTH);
  return {
    action: bounded(method, MAX_METHOD_LENGTH),
    server: target?.server.name ?? view.onlyServer,
    // A URI may hold a password or a signature.
    subject: method.startsWith("resources/") ? maskText(subject, view.secrets) : subject,
  };
}
