import { Failure } from "@toolyard/base";
import { z } from "zod";
import type { ProtectedResource } from "./protected-resource.ts";
import type { SsrfGuard } from "./ssrf-guard.ts";

const MAX_REDIRECTS = 3;

const list = z.array(z.string()).optional().catch(undefined);
const endpoint = z.url().optional().catch(undefined);

const Resource = z.object({
  resource: z.url(),
  authorization_servers: z.array(z.url()).min(1),
  scopes_supported: list,
});

const Issuer = z.object({
  issuer: z.string(),
  authorization_endpoint: z.url(),
  token_endpoint: z.url(),
  registration_endpoint: endpoint,
  revocation_endpoint: endpoint,
  scopes_supported: list,
  response_types_supported: z.array(z.string()).catch(["code"]),
  code_challenge_methods_supported: list,
  token_endpoint_auth_methods_supported: list,
  client_id_metadata_document_supported: z.boolean().optional().catch(undefined),
  authorization_response_iss_parameter_supported: z.boolean().optional().catch(undefined),
});

export type Issuer = z.infer<typeof Issuer>;

export interface Metadata {
  issuer: Issuer;
  /** Whether it came from the issuer that the entry names, and so does not rest on the server's word. */
  isVouched: boolean;
  /** What to send as `resource`. */
  resource?: string;
  /** The scopes that the server lists for itself. */
  scopes: string[];
}

/** Finds a server's issuer, by RFC 9728 and then RFC 8414 or OpenID discovery. */
export async function discover(
  site: ProtectedResource,
  reach: SsrfGuard,
  resourceMetadata: string | undefined,
): Promise<Metadata> {
  const { url, options } = site;
  const places =
    resourceMetadata && reach.isServersOwn(new URL(resourceMetadata))
      ? [resourceMetadata]
      : [under(url, "oauth-protected-resource"), under(new URL(url.origin), "oauth-protected-resource")];
  const own = await firstOf(places, Resource, reach);
  if (own && !covers(new URL(own.resource), url)) {
    throw new Failure(
      "forbidden",
      `The metadata of server "${site.name}" is for another resource, ${own.resource}.`,
    );
  }
  // Before RFC 9728, a server was its own issuer.
  const named = own?.authorization_servers[0] ?? url.origin;
  const vouched =
    options.issuer === undefined ? undefined : await issuerAt(options.issuer, reach).catch(() => undefined);
  const isVouched = vouched !== undefined && vouched.issuer === options.issuer;
  const issuer = isVouched ? vouched : await issuerAt(named, reach);
  if (!issuer) {
    throw new Failure(
      "unavailable",
      `Server "${site.name}" offers no OAuth sign-in: ${named} has no metadata. If it takes a key, put that in its "headers".`,
    );
  }
  checkIssuer(site, issuer, named);
  for (const key of ["authorization", "token", "registration", "revocation"] as const) {
    const supplied = issuer[`${key}_endpoint`];
    if (supplied) reach.check(supplied);
  }
  const resource = options.resource ?? own?.resource ?? url.href.replace(/\/$/, "");
  return { issuer, isVouched, resource: resource || undefined, scopes: own?.scopes_supported ?? [] };
}

async function issuerAt(name: string, reach: SsrfGuard): Promise<Issuer | undefined> {
  const at = new URL(name);
  const appended = `${at.origin}${at.pathname.replace(/\/$/, "")}/.well-known/openid-configuration`;
  return firstOf(
    [under(at, "oauth-authorization-server"), under(at, "openid-configuration"), appended],
    Issuer,
    reach,
  );
}

function checkIssuer({ name, options }: ProtectedResource, { issuer }: Issuer, foundAt: string): void {
  const expected = options.issuer ?? foundAt;
  if (issuer === expected || (!options.issuer && `${issuer}/` === expected)) return;
  throw new Failure(
    "forbidden",
    `The issuer of server "${name}" calls itself ${issuer}, not ${expected}. If you trust that, write "oauth": { "issuer": ${JSON.stringify(issuer)} } in its entry.`,
  );
}

function under({ origin, pathname }: URL, document: string): string {
  return `${origin}/.well-known/${document}${pathname.replace(/\/$/, "")}`;
}

/** A server that claimed another's resource would be handed tokens for it. */
function covers(resource: URL, server: URL): boolean {
  const folder = ({ origin, pathname }: URL): string => `${origin}${pathname.replace(/\/?$/, "/")}`;
  return folder(server).startsWith(folder(resource));
}

async function firstOf<Document>(
  urls: string[],
  schema: z.ZodType<Document>,
  reach: SsrfGuard,
): Promise<Document | undefined> {
  for (const url of new Set(urls)) {
    const response = await get(url, reach);
    if (response.status >= 500)
      throw new Failure("unavailable", `${url} answered HTTP ${response.status}. Try again.`);
    // Many sites answer every path with a page.
    const { data } = schema.safeParse(await response.json().catch(() => undefined));
    if (response.ok && data) return data;
  }
  return undefined;
}

async function get(url: string, reach: SsrfGuard, redirects = 0): Promise<Response> {
  const response = await reach.fetch(url, { headers: { accept: "application/json" } });
  const next = URL.parse(response.headers.get("location") ?? "", url);
  const isFollowed = response.status >= 300 && response.status < 400 && redirects < MAX_REDIRECTS;
  return isFollowed && next?.origin === new URL(url).origin ? get(next.href, reach, redirects + 1) : response;
}
