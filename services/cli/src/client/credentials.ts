import { readSecret, shellWord } from "@toolyard/config/basics";
import { bareToken } from "@toolyard/http-server";
import { UsageError } from "../output/exit.ts";
import { type Login, readLogin, saveLogin } from "./login.ts";

/** An access token is renewed this long before it expires. */
const MARGIN_MS = 60_000;

/** Gives the token for the next request. */
export type TokenSource = () => Promise<string>;

/** A token in `--token` or, if the URL was given too, in TOOLYARD_TOKEN comes before a sign-in to that gateway. */
export function tokenSourceOf(base: string, flags: { url?: string; token?: string }): TokenSource {
  // Otherwise the variable is the admin token of a gateway on this machine, which must not go to another.
  const isUrlGiven = Boolean(flags.url ?? process.env.TOOLYARD_URL);
  const given = flags.token ?? (isUrlGiven ? readSecret(process.env, "TOOLYARD_TOKEN") : undefined);
  if (given) {
    const token = checkedToken(given);
    return async () => token;
  }
  requireLogin(base);
  let renewing: Promise<string> | undefined;
  return async () => {
    // The file is read each time, since another process may have rotated the tokens.
    const { token, refreshToken, expiresAt = 0 } = requireLogin(base);
    if (!refreshToken || expiresAt - MARGIN_MS > Date.now()) return token;
    renewing ??= renew(base, refreshToken).finally(() => {
      renewing = undefined;
    });
    return renewing;
  };
}

export function checkedToken(pasted: string): string {
  const token = bareToken(pasted);
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw new UsageError("The gateway's token has a space or a character that no token has. Copy it again.");
}

function requireLogin(base: string): Login {
  const login = readLogin();
  if (login?.url === base) return login;
  throw new UsageError(
    `The gateway at ${base} needs its token. Set TOOLYARD_TOKEN, or run: toolyard login ${shellWord(base)}`,
  );
}

async function renew(base: string, refreshToken: string): Promise<string> {
  const renewed = await (await import("./oauth.ts")).refresh(base, refreshToken);
  // The person may have signed out, or in elsewhere, in the meantime.
  if (readLogin()?.refreshToken === refreshToken) await saveLogin(renewed);
  return renewed.token;
}
