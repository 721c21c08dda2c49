import { bareToken } from "@toolyard/http-server";
import type { ClientFlags } from "../../../client/api-client.ts";
import { UsageError } from "../../../output/exit.ts";

export interface AddFlags extends ClientFlags {
  name?: string;
  openapi?: string;
  query?: string[];
  header?: string[];
  env?: string[];
  isolation?: string;
  force?: boolean;
}

/** The headers that the flags give a remote server. */
export function headersOf(flags: AddFlags): Record<string, string> | undefined {
  if (flags.env) throw new UsageError("--env is for a command. A remote server takes --header and --token.");
  const typed = pairs(flags.header, /^\s*([^:=\s]+)\s*[:=]\s*(.*?)\s*$/s, '--header takes "Name: value".');
  if (flags.token && Object.keys(typed).some((name) => name.toLowerCase() === "authorization")) {
    throw new UsageError("Give either --token or an Authorization header.");
  }
  const hasHeaders = flags.header || flags.token !== undefined;
  if (flags.token?.trim() === "") throw new UsageError("--token is empty.");
  return hasHeaders ? { ...typed, ...bearer(flags.token) } : undefined;
}

export function queryOf({ query }: AddFlags): Record<string, string> | undefined {
  return query && pairs(query, /^([^=]+)=(.*)$/s, "--query takes NAME=value.");
}

/** The environment variables that the flags give a stdio server. */
export function envOf(flags: AddFlags): Record<string, string> | undefined {
  if (flags.query) throw new UsageError("--query is for a remote server.");
  if (flags.header || flags.token) {
    throw new UsageError(
      "--header and --token are for a remote server. A command takes --env, and a gateway's token goes in TOOLYARD_TOKEN.",
    );
  }
  return flags.env && pairs(flags.env, /^([^=]+)=(.*)$/s, "--env takes NAME=value.");
}

function pairs(texts: string[] = [], form: RegExp, usage: string): Record<string, string> {
  const entries = texts.map((text) => {
    const [, name, value] = form.exec(text) ?? [];
    if (name === undefined) throw new UsageError(usage);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

export function bearer(token: string | undefined): Record<string, string> | undefined {
  const bare = bareToken(token ?? "");
  return bare ? { Authorization: `Bearer ${bare}` } : undefined;
}
