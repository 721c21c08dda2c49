import { hash } from "node:crypto";

/** Gets the version that is stored, or nothing if there is none, and throws if a change must not go ahead. */
export type Precondition = (current: string | undefined) => void;

/** A version is a digest of the content, so every replica gives the same one, and none is stored. */
export function versionOf(content: unknown): string {
  return hash("sha256", JSON.stringify(content), "hex").slice(0, 16);
}
