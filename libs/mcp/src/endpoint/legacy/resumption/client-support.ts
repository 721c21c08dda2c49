import type { HttpExchange } from "../../state/context.ts";
import type { Session } from "../../state/sessions.ts";

/** Clients of earlier versions report an event with no data as a message that they cannot parse. */
const FIRST_PRIMING_VERSION = "2025-11-25";

/**
 * A client that neither names its protocol version nor has opened its session's GET stream only ever POSTs, as
 * curl and the console do. It would not resume, and closing the request is how it cancels.
 */
export function mayResume({ headers, reply }: HttpExchange, session: Session): boolean {
  return reply.canStream && (headers["mcp-protocol-version"] !== undefined || session.stream !== undefined);
}

/** Whether the client can be sent a priming event, which has an id and no message. */
export function acceptsPriming({ headers }: HttpExchange, session: Session): boolean {
  return String(headers["mcp-protocol-version"] ?? session.protocolVersion ?? "") >= FIRST_PRIMING_VERSION;
}
