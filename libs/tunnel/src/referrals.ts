import { isObject, type JsonObject, objectOf, stringOf } from "@toolyard/base";

// How a node hands a decision to its hub. It answers the call with a referral, having done nothing, and
// the hub sends the call again once a person has approved. So nothing waits on the node, and the wait
// outlasts a restart of either.

/** A header, since a gateway relays all that its clients put in a message, and none of their headers. */
export const HUB_HEADER = "toolyard-hub";
/** The capability of a node that refers, under `experimental`, and the key of a referral in `_meta`. */
export const REFERRAL = "toolyard/referral";
/** Sent with `over: false` when a node starts to decide on an action, and `true` when it has. */
export const REVIEW = "notifications/toolyard/review";

/** What a hub says with each call to a node. */
export interface HubContext {
  /** Stands for the hub's own caller. */
  caller: string;
  /** The node repeats it, which a server behind the node could not. */
  nonce: string;
  /** The digests of the referrals that have been approved for this call. */
  approved: string[];
}

export interface Referral {
  /** Names exactly what would be done. */
  digest: string;
  /** Completes "It needs approval, because …". */
  why: string;
  action?: JsonObject;
}

const WORD = /^[\w-]{1,64}$/;

export function hubHeader({ caller, nonce, approved }: HubContext): Record<string, string> {
  return { [HUB_HEADER]: [caller, nonce, ...approved].join(" ") };
}

export function parseHubHeader(header: unknown): HubContext | undefined {
  const [caller, nonce, ...approved] = stringOf(header).split(" ");
  return caller && nonce ? { caller, nonce, approved } : undefined;
}

export function referralResult(referral: Referral, { nonce }: HubContext): JsonObject {
  const content = [{ type: "text", text: `This needs approval, because ${referral.why}.` }];
  return { content, isError: true, _meta: { [REFERRAL]: { ...referral, nonce } } };
}

export function referralIn(result: JsonObject, { nonce }: HubContext): Referral | undefined {
  const { digest, why, action, nonce: repeated } = objectOf(objectOf(result._meta)[REFERRAL]);
  if (repeated !== nonce || !WORD.test(stringOf(digest))) return undefined;
  return { digest: stringOf(digest), why: stringOf(why), action: isObject(action) ? action : undefined };
}
