import { useMemo, useSyncExternalStore } from "react";

// A page and its filters are in the URL's fragment, as in #/activity?user=ada, so that they need nothing of the
// gateway or its path prefix.

type Params = Record<string, string | undefined>;

function subscribe(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

function partsOfHash(): { path: string; query: string } {
  const [, path = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: `/${path}`, query };
}

function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", `${location.pathname}${location.search}#${to}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The router's location. */
export function useHashPath(): [string, typeof navigate] {
  return [useSyncExternalStore(subscribe, () => partsOfHash().path), navigate];
}
useHashPath.hrefs = (href: string): string => `#${href}`;

/** The path of a page with these filters, for a link. An empty one is left out. */
export function pathWith(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The page's filters, and the function that changes some of them. */
export function useUrlParams(): [Params, (changes: Params) => void] {
  const query = useSyncExternalStore(subscribe, () => partsOfHash().query);
  return [useMemo(() => Object.fromEntries(new URLSearchParams(query)), [query]), changeParams];
}

function changeParams(changes: Params): void {
  const { path, query } = partsOfHash();
  navigate(pathWith(path, { ...Object.fromEntries(new URLSearchParams(query)), ...changes }), {
    replace: true,
  });
}
