import { type Entry, mapTexts } from "../entry-texts.ts";
import { respellCredentials } from "./credentials.ts";
import { respellRestrictions } from "./restrictions.ts";
import { respellTarget } from "./target.ts";

/** `$NAME` in capitals as a word or a value of its own, as in `Bearer $KEY` and `--key=$KEY`. */
export const BARE_VARIABLE = /(?<=^|[\s=])\$([A-Z_][A-Z0-9_]*)\b/g;

/** opencode's `{env:NAME}`, and mcporter's `$env:NAME`. */
const ENV_VARIABLE = /(?<!\$)\{env:([A-Za-z_]\w*)\}|(?<=^|Bearer )\$env:([A-Za-z_]\w*)$/g;

/**
 * Rewrites what other clients spell differently, where it has one meaning whichever client wrote it.
 * A key whose value has an unexpected shape is left as it is, for the checks to report.
 */
export function respellEntry(written: Entry): Entry {
  const isOpencode = written.type === "local" || written.type === "remote" || Array.isArray(written.command);
  const entry = respellRestrictions(respellCredentials(respellTarget(written)));
  return mapTexts(entry, (text, [key]) => {
    // A program may give these forms a meaning of its own, but an HTTP server would only refuse them.
    const isSent = key === "headers" || /url$/i.test(key);
    const braced = isSent ? text.replace(BARE_VARIABLE, "${$1}") : text;
    return isSent || isOpencode ? braceEnvVariables(braced) : braced;
  });
}

export function braceEnvVariables(text: string): string {
  return text.replace(ENV_VARIABLE, "${$1$2}");
}
