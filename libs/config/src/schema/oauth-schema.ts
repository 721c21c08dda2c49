import { isObject } from "@toolyard/base";
import { z } from "zod";
import { intendedKey } from "../errors/key-spelling.ts";
import { errorAt, type Finding, quotePath, warningAt } from "../errors/problem.ts";
import { isSecretName } from "../secrets/secret-name.ts";
import { httpUrl, jsonFlag, jsonText, wholeNumber } from "./fields.ts";
import type { HttpServer, OAuthOptions } from "./server-config.ts";

const text = jsonText.trim().min(1);
const port = wholeNumber(0, 65_535);

/** These protect a sign-in, or have keys of their own. */
const OWN_PARAMS = [
  ...["response_type", "client_id", "redirect_uri", "state"],
  ...["code_challenge", "code_challenge_method", "scope", "resource"],
];

const options = z
  .object({
    disabled: jsonFlag.describe("Never sign in to this server."),
    enabled: jsonFlag.describe("`false` is Gemini CLI's spelling of `disabled: true`."),
    grant: z
      .enum(["user", "shared", "client_credentials"], 'must be "user", "shared" or "client_credentials"')
      .describe(
        "Whether each person signs in (user), an admin once for everyone (shared), or nobody (client_credentials). Default: user.",
      ),
    token_url: httpUrl.describe("For client_credentials, the issuer's token endpoint."),
    client_auth: z
      .enum(["basic", "post"], 'must be "basic" or "post"')
      .describe(
        "For client_credentials, whether the secret is sent in a header or in the form. Default: basic.",
      ),
    client_id: text.describe("A client that you have registered with the server's issuer."),
    clientId: text.describe("Another spelling of `client_id`."),
    client_secret_env: z
      .string('must be the name of a variable, such as "GITHUB_CLIENT_SECRET"')
      .regex(/^[A-Za-z_]\w*$/)
      .describe("The variable that holds that client's secret."),
    client_id_metadata_url: z
      .url({ protocol: /^https$/, error: "must be a URL that starts with https://" })
      .describe("A client ID metadata document, for issuers that take one."),
    scopes: z
      .union([z.array(text), text], 'must be a list, such as ["read"]')
      .describe(
        'The scopes to ask for, or "all" for all of the issuer\'s. Default: those that the server names.',
      ),
    authorization_params: z
      .record(z.string(), jsonText, 'must be an object, such as { "audience": "api" }')
      .refine(
        (params) => !OWN_PARAMS.some((name) => Object.hasOwn(params, name)),
        `must not set ${OWN_PARAMS.join(", ")}`,
      )
      .describe("Further parameters for the issuer's sign-in page. An empty value leaves one out."),
    resource: z
      .union([text, z.literal(false)], "must be a URL, or false to leave the parameter out")
      .describe("Replaces the `resource` parameter. `false` leaves it out."),
    issuer: text.describe("The issuer that the server's metadata must name, where that is not its URL."),
    callback_port: port.describe("The loopback port to which `toolyard mcp login` is called back."),
    callbackPort: port.describe("Another spelling of `callback_port`."),
  })
  .partial();

export const oauthSchema = z
  .preprocess((value) => (typeof value === "boolean" ? { enabled: value } : value), options)
  .describe("How to sign in to an HTTP server.");

export function isOAuthKey(key: string): boolean {
  return Object.hasOwn(options.shape, key);
}

export function checkOAuthKeys(oauth: unknown): Finding[] {
  const unknown = isObject(oauth) ? Object.keys(oauth).filter((key) => !isOAuthKey(key)) : [];
  return unknown.map((key) => {
    const path = ["oauth", key];
    if (isSecretName(key) && /secret/i.test(key)) {
      const fix = 'put the secret in a variable, and name that in "client_secret_env"';
      return errorAt(path, `${quotePath(path)} is not read; ${fix}`);
    }
    const meant = intendedKey(key, Object.keys(options.shape));
    return warningAt(path, `unknown key ${quotePath(path)} is ignored${meant ? `; write "${meant}"` : ""}`);
  });
}

type Written = z.infer<typeof options>;

/** The secret goes only where the entry says, and never to an issuer that the server names. */
export function checkGrant(oauth: Written = {}): Finding[] {
  if (oauth.grant !== "client_credentials") {
    const stray = (["token_url", "client_auth"] as const).filter((key) => oauth[key]);
    return stray.map((key) =>
      warningAt(["oauth", key], `"oauth.${key}" is only for "grant": "client_credentials"`),
    );
  }
  if ((oauth.client_id ?? oauth.clientId) && oauth.client_secret_env && (oauth.token_url ?? oauth.issuer))
    return [];
  return [
    errorAt(
      ["oauth"],
      '"client_credentials" needs "client_id", "client_secret_env", and "token_url" or "issuer"',
    ),
  ];
}

export function buildOAuth(oauth: Written = {}): Pick<HttpServer, "oauth" | "clientCredentials"> {
  if (oauth.disabled || oauth.enabled === false) return {};
  const built = optionsOf(oauth);
  if (oauth.grant !== "client_credentials") return { oauth: built };
  const { token_url: tokenUrl, client_auth: clientAuth } = oauth;
  return { clientCredentials: { ...built, clientId: built.clientId ?? "", tokenUrl, clientAuth } };
}

function optionsOf(oauth: Written): OAuthOptions {
  return {
    grant: (oauth.grant ?? "user") === "user" ? "user" : "shared",
    clientId: oauth.client_id ?? oauth.clientId,
    clientSecretEnv: oauth.client_secret_env,
    clientMetadataUrl: oauth.client_id_metadata_url,
    scopes: scopesOf(oauth.scopes),
    authorizationParams: oauth.authorization_params,
    resource: oauth.resource,
    issuer: oauth.issuer,
    callbackPort: oauth.callback_port ?? oauth.callbackPort,
  };
}

/** A scope that is itself named "all" is written in a list. */
function scopesOf(written: string | string[] | undefined): OAuthOptions["scopes"] {
  if (written === undefined || written === "all") return written;
  return [written].flat().flatMap((scope) => scope.split(/\s+/));
}
