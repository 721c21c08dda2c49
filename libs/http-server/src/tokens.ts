import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { Failure } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { type Sealer, type Store, StoreError, update } from "@toolyard/store";

export interface StartUpToken {
  value: string;
  /** A token that the operator supplied is theirs to hand out, and is never printed. */
  supplied: boolean;
}

/** The supplied token, or else one that is generated once and kept, sealed, in the store. */
export async function loadToken(
  store: Store,
  sealer: Sealer,
  role: string,
  supplied: string | undefined,
): Promise<StartUpToken> {
  if (supplied !== undefined) {
    if (/^[\x21-\x7e]+$/.test(supplied)) return { value: supplied, supplied: true };
    throw new ConfigError(
      `The ${role} token must be printable ASCII with no spaces, since it travels in a header.`,
    );
  }
  const key = `start-up-token:${role}`;
  const generate = (): string => sealer.seal(`ty_${randomBytes(32).toString("base64url")}`, key);
  const sealed = (await store.get(key)) ?? (await update(store, key, (current) => current ?? generate()));
  const value = sealed && sealer.open(sealed, key);
  if (value) return { value, supplied: false };
  throw new StoreError(
    "The secret key is not the one that this store was written with. Restore the original key, as secret.key in the data directory or as TOOLYARD_SECRET_KEY. If state.db was restored without its secret.key, the one there now is new: replace it.",
  );
}

/** The token in an Authorization header. */
export function bearerIn(authorization: string | undefined): string {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
  if (token !== undefined) return token;
  throw new Failure("unauthenticated", 'Send a token: "Authorization: Bearer <token>".');
}

/** Digests have one length, so comparing them reveals neither a token's bytes nor its size. */
export function digestOf(token: string): Buffer {
  // Digests are stored in hex. Hex is also quicker here, since Node allocates new memory for a raw digest.
  return Buffer.from(hash("sha256", token, "hex"));
}

/** Returns a function that finds the holder of the token with a given digest, in constant time. */
export function createDigestCheck<Holder>(
  holders: [token: string, holder: Holder][],
): (digest: Buffer) => Holder | undefined {
  const known = holders.map(([token, holder]) => ({ digest: digestOf(token), holder }));
  return (digest) => known.filter((candidate) => timingSafeEqual(candidate.digest, digest))[0]?.holder;
}

/** Returns a function that finds the holder of the token in an Authorization header, or throws. */
export function createBearerCheck<Holder>(
  holders: [token: string, holder: Holder][],
): (authorization: string | undefined) => Holder {
  const check = createDigestCheck(holders);
  return (authorization) => {
    const holder = check(digestOf(bearerIn(authorization)));
    if (holder === undefined) throw new Failure("unauthenticated", "The token is not valid.");
    return holder;
  };
}

/** The token in what a person has pasted, which may be the whole value of a header. */
export function bareToken(pasted: string): string {
  return pasted.trim().replace(/^Bearer\s+/i, "");
}
