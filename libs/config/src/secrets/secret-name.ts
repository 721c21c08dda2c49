const SECRET_WORD = /^(?:keys?|auth|authorization|bearer|cookie|creds|dsn|jwt|pass|pat|pwd?|sig|signature)$/;

/** These also count when run together with another word, as in PGPASSWORD. */
const SECRET_ENDING = /(?:token|secrets?|passw(?:or)?d|passphrase|credentials?|(?:api|access|private)key)$/;

/** `TOKEN_FILE` and `--auth-type` say something about a secret without being one. */
const ABOUT_A_SECRET = /^(?:file|path|dir|type|mode|method|port|timeout|stdin)$/;

/** Whether a variable, flag or key with this name is likely to hold a secret. */
export function isSecretName(name: string): boolean {
  if (name === "PWD" || name.startsWith("--no-")) return false;
  const words = name
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z0-9]+/);
  if (ABOUT_A_SECRET.test(words.at(-1) ?? "")) return false;
  return words.some((word) => SECRET_WORD.test(word) || SECRET_ENDING.test(word));
}
