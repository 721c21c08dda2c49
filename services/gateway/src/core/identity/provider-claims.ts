import { Failure, objectOf, stringOf } from "@toolyard/base";
import type { OidcSettings } from "@toolyard/config";
import type { JWTPayload } from "jose";

export const GOOGLE = "https://accounts.google.com";

/** What the identity provider says about a person, in the same form for every provider and kind of token. */
export interface Claims {
  /** Identifies the person: the value of `user_claim`, or else `usualSubject`. */
  subject: string;
  /** The identifier that this provider keeps the same in all of a person's tokens. */
  usualSubject: string;
  sub: string;
  /** A name for a new user. */
  name: string;
  /** The name that they sign in with. They may have chosen it, so it is only ever used to shut them out. */
  login?: string;
  /** A name that they cannot have chosen: a login at Okta or Entra, or a verified address. */
  assignedLogin?: string;
  /** Absent if the token has no address. Empty if its address is not verified. */
  mailbox?: Mailbox;
  /** Absent if the token has no such claim. `unknown` if they were left out, or may have been. */
  groups?: string[] | "unknown";
  scopes: string[];
  issuedAt: number;
  expiresAt: number;
  /** Whether the gateway has just asked the provider for these, so that nothing it knows can be newer. */
  isFresh?: boolean;
}

export interface Mailbox {
  email?: string;
  domain?: string;
}

export function readClaims(payload: JWTPayload, settings: OidcSettings, isFresh = false): Claims {
  const sub = stringOf(payload.sub);
  // Okta's access tokens have the login in `sub`, and in `uid` what its ID tokens have in `sub`.
  const isOktaAccessToken = typeof payload.uid === "string" && typeof payload.cid === "string";
  // Entra's `sub` differs for each application.
  const usualSubject = stringOf(
    (isEntra(payload) && payload.oid) || (isOktaAccessToken && payload.uid) || sub,
  );
  const mailbox = mailboxIn(payload, settings);
  const login = stringOf(
    payload.preferred_username ?? payload.upn ?? (isOktaAccessToken ? sub : mailbox?.email),
  );
  const assignsLogins = isEntra(payload) || isOktaAccessToken || /^ID\./.test(stringOf(payload.jti));
  const scopes = [payload.scope ?? payload.scp].flat().flatMap((scope) => stringOf(scope).split(" "));
  // A client can leave out the scope that adds the claim, to hide a group that restricts its person.
  const isPartial =
    !isFresh &&
    !isEntra(payload) &&
    settings.scopes.some((scope) => scope !== "offline_access" && !scopes.includes(scope));
  return {
    subject: settings.user_claim === undefined ? usualSubject : subjectIn(payload, settings.user_claim),
    usualSubject,
    sub,
    name: login || (payload.email_verified === undefined && stringOf(payload.email)) || sub,
    login: login || undefined,
    assignedLogin: (assignsLogins ? login : mailbox?.email) || undefined,
    mailbox,
    groups: groupsIn(payload, settings.groups_claim) ?? (isPartial ? "unknown" : undefined),
    scopes,
    isFresh,
    issuedAt: Math.min(Date.now(), (payload.iat ?? 0) * 1000),
    expiresAt: (payload.exp ?? 0) * 1000,
  };
}

/** What an ID token lacks that the UserInfo endpoint may have: a claim on which access depends, or only a name. */
export function lackingIn(payload: JWTPayload, settings: OidcSettings): "access" | "name" | undefined {
  // Entra's endpoint has nothing more, and refuses a token that is for another API.
  if (isEntra(payload)) return undefined;
  const { groups: rules, groups_claim, user_claim } = settings;
  const needed = rules
    .filter(({ group }) => group !== "*")
    .flatMap(({ group }) => (group ? groups_claim : ["email", "email_verified"]));
  if ([user_claim ?? "sub", ...needed].some((claim) => claimIn(payload, claim) === undefined))
    return "access";
  return payload.preferred_username || payload.email ? undefined : "name";
}

/** How much earlier than the true time the provider dates its tokens. */
export function backdatingAt(issuer: string): number {
  return new URL(issuer).hostname.startsWith("login.microsoftonline.") ? 5 * 60_000 : 0;
}

function isEntra({ oid, tid }: JWTPayload): boolean {
  return typeof oid === "string" && typeof tid === "string";
}

/** Some providers put a URL in a claim's name, and others nest it. */
function claimIn(payload: JWTPayload, name: string): unknown {
  return (
    payload[name] ??
    name.split(".").reduce<unknown>((inner, key) => objectOf(inner)[key], payload) ??
    undefined
  );
}

function subjectIn(payload: JWTPayload, claim: string): string {
  const value = claimIn(payload, claim);
  if (claim === "email" && !isVerified(payload))
    throw new Failure(
      "unauthenticated",
      "The token has no verified email address, which identifies people here.",
    );
  if (Number.isSafeInteger(value) || (typeof value === "string" && value)) return String(value);
  throw new Failure("unauthenticated", `The token has no "${claim}" claim, which identifies people here.`);
}

function groupsIn(payload: JWTPayload, claim: string): Claims["groups"] {
  const listed = claimIn(payload, claim);
  if (listed !== undefined) return [listed].flat().map(String);
  const isLeftOut = claim in objectOf(payload._claim_names) || (claim === "groups" && payload.hasgroups);
  return isLeftOut ? "unknown" : undefined;
}

function mailboxIn(payload: JWTPayload, { issuer }: OidcSettings): Mailbox | undefined {
  const email = stringOf(payload.email).toLowerCase();
  if (!email) return undefined;
  if (!isVerified(payload)) return {};
  const domain = email.slice(email.lastIndexOf("@") + 1);
  if (issuer !== GOOGLE || domain === "gmail.com") return { email, domain };
  // Anyone can open a private Google account with their work address, and keep it when they leave.
  return typeof payload.hd === "string" ? { email, domain: payload.hd.toLowerCase() } : {};
}

function isVerified({ email_verified: verified }: JWTPayload): boolean {
  return verified === true || verified === "true";
}
