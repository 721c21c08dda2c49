import { Failure } from "@toolyard/base";
import type { Profile } from "./profiles.ts";

export const SCOPES = ["call", "approve", "admin"] as const;

export type Scope = (typeof SCOPES)[number];

/** Someone to whom things belong: a user, a service, or the holder of a start-up token. */
export interface Account {
  id: string;
  name: string;
  /** What they showed. It is no secret, and `Identities.of` says what it allows now. */
  credential: string;
}

/** Who a request is from. */
export interface Principal extends Account {
  /** Whose grants and secrets are used. The two start-up tokens are one person's. */
  person: string;
  role: "admin" | "member";
  scopes: readonly Scope[];
  /** A tool must be allowed by every one of them. */
  profiles: readonly Profile[];
  /** Whether the first of them is their user's, as opposed to one that narrows a token. */
  hasOwnProfile?: boolean;
  expiresAt?: number;
  /** A JWT's credential stands for its person, and so outlasts it. */
  hasJwt?: boolean;
}

export function isAdmin({ scopes }: Principal): boolean {
  return scopes.includes("admin");
}

export function requireScope(principal: Principal, scope: Scope): void {
  if (!principal.scopes.includes(scope)) {
    throw new Failure("forbidden", `This needs a token with the "${scope}" scope.`);
  }
}

/** Whose `session` connections a request uses when it has no MCP session. */
export function affinityOf({ credential }: Pick<Account, "credential">): string {
  return `token:${credential}`;
}

/** Whether the caller speaks for the whole account, as opposed to being one AI client of it. */
export function actsAsPerson({ scopes }: Principal): boolean {
  return scopes.includes("approve");
}

/** A person owns all that their account did, and an AI client only what its own token did. */
export function owns(principal: Principal, { id, credential }: Pick<Account, "id" | "credential">): boolean {
  return actsAsPerson(principal) ? id === principal.id : credential === principal.credential;
}
