import { isObject, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { type FileChange, parseFileChange } from "./file-change.ts";

// When a call needs approval, the node does nothing and answers at once with a referral. The hub waits for a
// person, and then sends the call again. No call waits on the node, so the wait survives a restart of either.

/** The context travels in a header, because a gateway relays its clients' messages but never their headers. */
export const HUB_HEADER = "toolyard-hub";
/** Names the `experimental` capability of a node that sends referrals, and a referral's key in `_meta`. */
export const REFERRAL = "toolyard/referral";
/** Sent with `over: false` when a node starts to decide on an action, and `true` when it has. */
export const REVIEW = "notifications/toolyard/review";

/** What a hub sends with each call to a node. */
export interface HubContext {
  /** An opaque id of the hub's own caller. */
  caller: string;
  /** The node echoes the nonce to prove a referral is its own. A server behind the node never sees it. */
  nonce: string;
  /** The digests of the referrals that have been approved for this call. */
  approved: string[];
}

export interface Referral {
  /** A hash of the exact action. */
  digest: string;
  /** Completes "It needs approval, because …". */
  why: string;
  action?: JsonObject;
  change?: FileChange;
}

const DIGEST = /^[\w-]{1,64}$/;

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
  const { digest, why, action, change, nonce: repeated } = objectOf(objectOf(result._meta)[REFERRAL]);
  if (repeated !== nonce || !DIGEST.test(stringOf(digest))) return undefined;
  return {
    digest: stringOf(digest),
    why: stringOf(why),
    action: isObject(action) ? action : undefined,
    change: parseFileChange(change),
  };
}
