/** Makes `maxLength`, `max-length` and `max_length` the same. */
export function normalizeKey(key: string): string {
  return key.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** The known key that differs from this one only in case or punctuation. */
export function intendedKey(key: string, known: string[]): string | undefined {
  return known.find((candidate) => normalizeKey(candidate) === normalizeKey(key));
}
