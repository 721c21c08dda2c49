import { UsageError } from "../output/exit.ts";

/** The header for `--session`. */
export function sessionHeader(
  session: string | undefined,
  isLocal: boolean,
): { "toolyard-session"?: string } {
  if (session === undefined) return {};
  if (!/^[!-~]{1,200}$/.test(session))
    throw new UsageError("A session's name is 1 to 200 ASCII characters, with no spaces.");
  if (!isLocal) return { "toolyard-session": session };
  throw new UsageError(
    "--session needs a running gateway to keep the connection. Set TOOLYARD_URL and TOOLYARD_TOKEN.",
  );
}
