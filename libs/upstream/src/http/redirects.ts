export const MAX_REDIRECTS = 5;

/**
 * Whether a redirect means that the request has not run, and belongs at the other address. A 302 or a 303 may
 * follow a request that has run, so it counts only for a GET, or if it just adds or removes a final slash.
 */
export function isFollowed(status: number, method: string, from: URL, to: URL): boolean {
  if (status === 301 || status === 307 || status === 308) return true;
  const withoutSlash = ({ pathname }: URL): string => pathname.replace(/\/$/, "");
  const movesSlash = from.pathname !== to.pathname && withoutSlash(from) === withoutSlash(to);
  return (status === 302 || status === 303) && (method === "GET" || movesSlash);
}

/** A REST API often redirects after it has acted, so a change is sent again only when it asks for just that. */
export function isFollowedForApi(status: number, method: string): boolean {
  return (
    status === 307 || status === 308 || (["GET", "HEAD"].includes(method) && [301, 302, 303].includes(status))
  );
}

/** An address for a message. Its query is left out, since it may hold a key. */
export function shown({ origin, pathname }: URL): string {
  return origin + pathname;
}
