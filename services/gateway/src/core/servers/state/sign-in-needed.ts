import { Failure } from "@toolyard/base";
import { type ServerConfig, shellWord } from "@toolyard/config";
import { usesOAuth } from "@toolyard/oauth-client";
import { isAdmin, type Principal } from "../../identity/principal.ts";

export const SET_UP_PATH = "/set-up";

export class SignInNeeded extends Failure {
  readonly link: string | undefined;

  constructor(message: string, link?: string) {
    super("sign_in_needed", message);
    this.link = link;
  }
}

/** Makes the error for a server that needs a sign-in, with the link or command that starts one. */
export function signInNeeded(
  principal: Principal,
  server: ServerConfig,
  reason: string,
  baseUrl: string | undefined,
): SignInNeeded {
  const command = `toolyard mcp login ${shellWord(server.name)}${baseUrl ? ` --url ${shellWord(baseUrl)}` : ""}`;
  if (usesOAuth(server) && server.oauth.grant === "shared" && !isAdmin(principal)) {
    return new SignInNeeded(`${reason} An admin signs in to it for everyone, with: ${command}`);
  }
  if (baseUrl === undefined) return new SignInNeeded(`${reason} Run: ${command}`);
  const link = signInLink(principal, server.name, baseUrl);
  return new SignInNeeded(`${reason} Open ${link} and try again, or run: ${command}`, link);
}

/** The link holds no secret. Its page asks the visitor to sign in to Toolyard first. */
export function signInLink({ person }: Principal, server: string, baseUrl: string): string {
  return `${baseUrl}/sign-in/server?${new URLSearchParams({ name: server, for: person })}`;
}

export function secretsNeededMessage(server: string, names: string[]): string {
  return `Server "${server}" needs your own ${names.join(" and ")}.`;
}

/** Makes the error for a server that needs a secret. A command would run on the caller's machine, so a link is given. */
export function secretsNeeded(
  { person }: Principal,
  server: string,
  names: string[],
  baseUrl: string | undefined,
): Failure {
  const link = `${baseUrl}${SET_UP_PATH}?${new URLSearchParams({ name: server, for: person })}`;
  const step = baseUrl === undefined ? `Run: ${setSecretsCommand(names)}` : `Open ${link} and try again.`;
  return new Failure("secret_needed", `${secretsNeededMessage(server, names)} ${step}`);
}

export function setSecretsCommand(names: string[]): string {
  return names.map((name) => `toolyard secret set ${name}`).join("; ");
}
