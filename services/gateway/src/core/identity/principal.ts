import { Failure } from "@toolyard/base";
import type { TraceContext } from "@toolyard/telemetry";
import type { Profile } from "./profiles.ts";

export const SCOPES = ["call", "approve", "admin"] as const;

export type Scope = (typeof SCOPES)[number];

const WHO_HAS_SCOPE: Record<Scope, string> = {
  call: "A token that is made for an AI client has it.",
  approve:
    "A person has it when they sign in by invitation or with the identity provider, and an admin can make such a token.",
  admin: "Only an admin's tokens can have it, such as the admin token that toolyard serve printed.",
};

/** An owner of jobs, approvals and audit entries: a user, a service, or the holder of a start-up token. */
export interface Account {
  id: string;
  name: string;
  /** Identifies the token or sign-in that was used. It is not secret. See `Authenticator.principalOf`. */
  credential: string;
  /** The label of that token, for the audit log. */
  tokenLabel?: string;
  /** The request's User-Agent and IP address, for the audit log. */
  client?: string;
  address?: string;
}

/** Who a request is from. */
export interface Principal extends Account {
  /** Whose grants and secrets are used. The two start-up tokens are one person's. */
  person: string;
  role: "admin" | "member";
  scopes: readonly Scope[];
  /** A tool must be allowed by every one of these profiles. */
  profiles: readonly Profile[];
  /** How many of those, from the first, are the user's own. The rest narrow a token. */
  ownProfileCount?: number;
  expiresAt?: number;
  /** Whether the request had a JWT. Its `credential` names the person, and stays valid after the JWT expires. */
  hasJwt?: boolean;
  /** Whether the credential is a client that was connected through OAuth. */
  isConnectedClient?: boolean;
  /** The trace that the request's headers name, which its calls continue. */
  traceContext?: TraceContext;
}

/** The part of a principal that a stored record keeps. */
export function accountOf({ id, name, credential }: Account): Account {
  return { id, name, credential };
}

export function isAdmin({ scopes }: Principal): boolean {
  return scopes.includes("admin");
}

/** Anyone can narrow their token by any profile, so only these names say something about the person. */
export function ownProfileNames({ profiles, ownProfileCount = 0 }: Principal): string[] {
  return profiles.slice(0, ownProfileCount).flatMap(({ name }) => name || []);
}

export function requireScope(principal: Principal, scope: Scope): void {
  if (!principal.scopes.includes(scope)) {
    throw new Failure("forbidden", `This needs a token with the "${scope}" scope. ${WHO_HAS_SCOPE[scope]}`);
  }
}

/** The name under which a token's `session` connections are kept when a request has no MCP session. */
export function affinityOf({ credential }: Pick<Account, "credential">): string {
  return `token:${credential}`;
}

/** Whether the caller acts for the whole account. An AI client's token does not. */
export function actsAsPerson({ scopes }: Principal): boolean {
  return scopes.includes("approve");
}

/** A person owns all that their account did, and an AI client only what its own token did. */
export function owns(principal: Principal, { id, credential }: Pick<Account, "id" | "credential">): boolean {
  return actsAsPerson(principal) ? id === principal.id : credential === principal.credential;
}

/** The time by which a token that the caller makes must expire. An admin's tokens have no such limit. */
export function latestExpiryFrom(principal: Principal): number | undefined {
  return isAdmin(principal) ? undefined : principal.expiresAt;
}
