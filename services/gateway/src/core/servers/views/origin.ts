import { hash } from "node:crypto";
import { Failure } from "@toolyard/base";
import { type Era, MODERN_VERSION, sessionAffinityOf, sessionIdIn } from "@toolyard/mcp";
import { affinityOf, type Principal } from "../../identity/principal.ts";

/** Names a conversation among those of one token. */
export const SESSION_HEADER = "toolyard-session";
/** A gateway tells another whom a call is for in this header: a digest of the person, and their role. */
const ON_BEHALF_HEADER = "toolyard-on-behalf-of";
/** The value of `SESSION_HEADER` that makes a request a lone call. */
const NO_SESSION = "none";

const SESSION_NAME = /^[!-~][ -~]{0,199}$/;
const ON_BEHALF = /^([0-9a-f]{32}|self) (admin|member)$/;

export type ReadHeader = (name: string) => string | undefined;

/** What a request's headers say about its conversation and its caller. */
export interface CallOrigin {
  /** Names the conversation. Absent for a lone call. */
  conversation?: string;
  /** Absent for the HTTP API, which takes the modern era where it can. */
  era?: Era;
  /** The person for whom another gateway sent the request. They get their own folder and share of connections. */
  onBehalfOf?: string;
  /** Whether that person is a member, from whom the team's credentials are masked. */
  isForMember?: boolean;
}

export function apiOrigin(
  header: ReadHeader,
  principal: Principal,
  account = affinityOf(principal),
): CallOrigin {
  const name = header(SESSION_HEADER) || NO_SESSION;
  if (!SESSION_NAME.test(name))
    throw new Failure("invalid", "Toolyard-Session takes 1 to 200 ASCII characters.");
  const [, person = "self", role] = ON_BEHALF.exec(header(ON_BEHALF_HEADER) ?? "") ?? [];
  return {
    conversation: name === NO_SESSION ? undefined : `${account} ${name}`,
    // Only an admin is believed, since a member could claim any number of shares of the connections.
    onBehalfOf: person !== "self" && principal.role === "admin" ? person : undefined,
    isForMember: role === "member",
  };
}

/** Without `Toolyard-Session`, a legacy request's conversation is its session, and a modern one's its token. */
export function mcpOrigin(
  header: ReadHeader,
  principal: Principal,
  account = affinityOf(principal),
): CallOrigin {
  const origin = apiOrigin(header, principal, account);
  origin.era = header("mcp-protocol-version") === MODERN_VERSION ? "modern" : "legacy";
  if (header(SESSION_HEADER)) return origin;
  const session = header("mcp-session-id");
  origin.conversation =
    origin.era === "modern" ? account : session && sessionAffinityOf(sessionIdIn(session));
  return origin;
}

/** The headers from which another Toolyard reads the origin. `person` is absent for its own operator. */
export function originHeaders(
  conversationId: string | undefined,
  person: string | undefined,
  isMember: boolean,
): Record<string, string> {
  const who = person === undefined ? "self" : hash("sha256", person, "hex").slice(0, 32);
  return {
    [SESSION_HEADER]: conversationId ?? NO_SESSION,
    [ON_BEHALF_HEADER]: `${who} ${isMember ? "member" : "admin"}`,
  };
}
