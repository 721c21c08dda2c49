import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { StoreError } from "../store-error.ts";

const CIPHER = "aes-256-gcm";
const PREFIX = "v1.";
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Authenticated encryption of text. */
export interface Sealer {
  /** `context` says where the text belongs, so that a sealed text is of no use anywhere else. */
  seal(text: string, context: string): string;
  /** Gives `undefined` for anything but the exact output of `seal` with the same key and context. */
  open(sealed: string, context: string): string | undefined;
}

/** One secret gives an independent key for each purpose. */
export function deriveKey(secret: string, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "toolyard", purpose, KEY_BYTES));
}

/** The gateways' sealer. Workers do not have its key, so they cannot read what it seals. */
export function sealerOf(secretKey: string): Sealer {
  return createSealer(deriveKey(secretKey, "gateway"));
}

/** Seals with `current`, and also opens what the others sealed. */
export function withFallbacks(current: Sealer, others: Sealer[]): Sealer {
  return others.reduce(
    (first, other) => ({
      seal: first.seal,
      open: (sealed, context) => first.open(sealed, context) ?? other.open(sealed, context),
    }),
    current,
  );
}

/** The context to which a collection's record is sealed. */
export function sealingContextOf(collection: string, id: string): string {
  return `${collection}\0${id}`;
}

export function isSealed(value: string): boolean {
  return value.startsWith(PREFIX);
}

export function createSealer(key: Buffer): Sealer {
  if (key.length !== KEY_BYTES) {
    throw new StoreError(`A sealing key has ${KEY_BYTES} bytes, not ${key.length}. Make one with deriveKey.`);
  }
  // Asking for random bytes costs as much as sealing a short text, so they are fetched in batches.
  let nonces = Buffer.alloc(0);
  function nextNonce(): Buffer {
    if (nonces.length === 0) nonces = randomBytes(256 * NONCE_BYTES);
    const nonce = nonces.subarray(0, NONCE_BYTES);
    nonces = nonces.subarray(NONCE_BYTES);
    return nonce;
  }
  return {
    seal: (text, context) => seal(key, nextNonce(), text, context),
    open: (sealed, context) => open(key, sealed, context),
  };
}

function seal(key: Buffer, nonce: Buffer, text: string, context: string): string {
  const cipher = createCipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
  cipher.setAAD(Buffer.from(context));
  const bytes = Buffer.concat([nonce, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()]);
  return PREFIX + bytes.toString("base64url");
}

function open(key: Buffer, sealed: string, context: string): string | undefined {
  if (!isSealed(sealed)) return undefined;
  const encoded = sealed.slice(PREFIX.length);
  const bytes = Buffer.from(encoded, "base64url");
  // Node's decoder skips junk, padding and spare bits, so many strings decode to the same bytes.
  if (bytes.toString("base64url") !== encoded) return undefined;
  if (bytes.length < NONCE_BYTES + TAG_BYTES) return undefined;

  const nonce = bytes.subarray(0, NONCE_BYTES);
  const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(context));
  decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
  const text = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    decipher.final();
  } catch {
    return undefined;
  }
  return text.toString();
}
