import { Failure } from "@toolyard/base";
import { z } from "zod";
import type { ProtectedResource } from "./protected-resource.ts";
import type { SsrfGuard } from "./ssrf-guard.ts";

const MAX_REDIRECTS = 3;

const optionalList = z.array(z.string()).optional().catch(undefined);
const optionalUrl = z.url().optional().catch(undefined);

const ResourceMetadata = z.object({
  resource: z.url(),
  authorization_servers: z.array(z.url()).min(1),
  scopes_supported: optionalList,
});

const Issuer = z.object({
  issuer: z.string(),
  authorization_endpoint: z.url(),
  token_endpoint: z.url(),
  registration_endpoint: optionalUrl,
  revocation_endpoint: optionalUrl,
  scopes_supported: optionalList,
  response_types_supported: z.array(z.string()).catch(["code"]),
  prompt_values_supported: optionalList,
  code_challenge_methods_supported: optionalList,
  token_endpoint_auth_methods_supported: optionalList,
  client_id_metadata_document_supported: z.boolean().optional().catch(undefined),
  authorization_response_iss_parameter_supported: z.boolean().optional().catch(undefined),
});

export type Issuer = z.infer<typeof Issuer>;

export interface DiscoveredMetadata {
  issuer: Issuer;
  /** Whether the issuer is the server's configured `oauth.issuer`, as opposed to one that it named. */
  isConfiguredIssuer: boolean;
  /** The value of the `resource` parameter (RFC 8707). */
  resource?: string;
  /** The scopes that the server lists for itself. */
  scopes: string[];
}

/** Finds a server's issuer, by RFC 9728 and then RFC 8414 or OpenID discovery. */
export async function discover(
  server: ProtectedResource,
  guard: SsrfGuard,
  resourceMetadata: string | undefined,
): Promise<DiscoveredMetadata> {
  const { url, options } = server;
  const candidates =
    resourceMetadata && guard.isMetadataHost(new URL(resourceMetadata))
      ? [resourceMetadata]
      : [url, new URL(url.origin)].map((base) => wellKnownUrl(base, "oauth-protected-resource"));
  const document = await firstDocumentAt(candidates, ResourceMetadata, guard);
  if (document && !covers(new URL(document.resource), url)) {
    throw new Failure(
      "forbidden",
      `The metadata of server "${server.name}" is for another resource, ${document.resource}.`,
    );
  }
  // Before RFC 9728, a server was its own issuer.
  const named = document?.authorization_servers[0] ?? url.origin;
  const configured =
    options.issuer === undefined ? undefined : await issuerAt(options.issuer, guard).catch(() => undefined);
  const isConfiguredIssuer = configured !== undefined && configured.issuer === options.issuer;
  const issuer = isConfiguredIssuer ? configured : await issuerAt(named, guard);
  if (!issuer) {
    throw new Failure(
      "unavailable",
      `Server "${server.name}" offers no OAuth sign-in: ${named} has no metadata. If it takes a key, put that in its "headers".`,
    );
  }
  checkIssuer(server, issuer, named);
  for (const key of ["authorization", "token", "registration", "revocation"] as const) {
    const supplied = issuer[`${key}_endpoint`];
    if (supplied) guard.check(supplied);
  }
  const resource = (options.resource ?? document?.resource ?? url.href.replace(/\/$/, "")) || undefined;
  return { issuer, isConfiguredIssuer, resource, scopes: document?.scopes_supported ?? [] };
}

export async function issuerAt(name: string, guard: SsrfGuard): Promise<Issuer | undefined> {
  const base = new URL(name);
  const appended = `${base.origin}${base.pathname.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const inserted = ["oauth-authorization-server", "openid-configuration"].map((id) => wellKnownUrl(base, id));
  return firstDocumentAt([...inserted, appended], Issuer, guard);
}

function checkIssuer({ name, options }: ProtectedResource, { issuer }: Issuer, foundAt: string): void {
  const expected = options.issuer ?? foundAt;
  if (issuer === expected || (!options.issuer && `${issuer}/` === expected)) return;
  throw new Failure(
    "forbidden",
    `The issuer of server "${name}" calls itself ${issuer}, not ${expected}. If you trust that, write "oauth": { "issuer": ${JSON.stringify(issuer)} } in its entry.`,
  );
}

function wellKnownUrl({ origin, pathname }: URL, suffix: string): string {
  return `${origin}/.well-known/${suffix}${pathname.replace(/\/$/, "")}`;
}

/** Without this check, a server could claim another's resource and be given tokens for it. */
function covers(resource: URL, server: URL): boolean {
  const folder = ({ origin, pathname }: URL): string => `${origin}${pathname.replace(/\/?$/, "/")}`;
  return folder(server).startsWith(folder(resource));
}

async function firstDocumentAt<Document>(
  urls: string[],
  schema: z.ZodType<Document>,
  guard: SsrfGuard,
): Promise<Document | undefined> {
  for (const url of new Set(urls)) {
    const response = await fetchFollowingRedirects(url, guard);
    if (response.status >= 500)
      throw new Failure("unavailable", `${url} answered HTTP ${response.status}. Try again.`);
    // Many sites answer every path with a page.
    const { data } = schema.safeParse(await response.json().catch(() => undefined));
    if (response.ok && data) return data;
  }
  return undefined;
}

async function fetchFollowingRedirects(url: string, guard: SsrfGuard, redirects = 0): Promise<Response> {
  const response = await guard.fetch(url);
  const next = URL.parse(response.headers.get("location") ?? "", url);
  const isFollowed = response.status >= 300 && response.status < 400 && redirects < MAX_REDIRECTS;
  if (!isFollowed || next?.origin !== new URL(url).origin) return response;
  return fetchFollowingRedirects(next.href, guard, redirects + 1);
}
