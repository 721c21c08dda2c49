import { replaceInText } from "./find-secrets.ts";
import { MASK, maskSecrets } from "./mask-secrets.ts";
import { isSecretName } from "./secret-name.ts";

/** The patterns that find secrets are slow on long texts. */
const MAX_TEXT_LENGTH = 1000;
const MAX_LENGTH = 4000;

/** A value as bounded JSON for the audit log, with the `known` secrets and whatever looks like one masked. */
export function maskValue(value: unknown, known: string[]): string {
  let room = MAX_LENGTH;
  const text = JSON.stringify(value, (key, inner) => {
    room -= key.length + 1;
    if (room < 0) return undefined;
    if (isSecretName(key)) return MASK;
    if (typeof inner !== "string") return inner;
    const masked = maskText(inner, known);
    room -= masked.length;
    return masked;
  });
  return room < 0 ? `${text.slice(0, MAX_LENGTH)}…` : text;
}

export function maskText(text: string, known: string[]): string {
  const masked = maskSecrets(text, known);
  const start = replaceInText(masked.slice(0, MAX_TEXT_LENGTH), () => MASK);
  return masked.length > MAX_TEXT_LENGTH ? `${start}…` : start;
}
