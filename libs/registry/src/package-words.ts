import { isPlain } from "./package-names.ts";
import type { Runner } from "./runner-options.ts";
import type { Package } from "./server-json.ts";
import { Unusable } from "./unusable.ts";

/** These are not written out, so that the operator's own mirror stays in use. */
const USUAL_HOSTS: Record<Runner, RegExp> = {
  npx: /(?:^|\.)npmjs\.(?:org|com)$/,
  uvx: /^pypi\.org$/,
  docker: /(?:^|\.)docker\.io$/,
};

/** The words that name a package to its runner, at the version and from the place that are listed. */
export function packageWords(runner: Runner, found: Package): string[] {
  const { identifier, version } = found;
  const origin = originOf(runner, found.registryBaseUrl);
  if (version && !isPlain("version", version)) throw new Unusable("its package's version is not a plain one");
  if (runner === "docker") return [imageOf(found, origin)];

  if (!isPlain(runner === "npx" ? "npm" : "pypi", identifier)) {
    throw new Unusable("its package's name is not a plain one");
  }
  const spec = version ? `${identifier}@${version}` : identifier;
  // Without this, a private package's name would be looked up in public, where anyone can take it.
  const flag = runner === "npx" ? "--registry" : "--default-index";
  return origin ? [`${flag}=${origin.href}`, spec] : [spec];
}

function originOf(runner: Runner, baseUrl: string | null | undefined): URL | undefined {
  if (!baseUrl) return undefined;
  const url = /^https:\/\/[\w.:/-]+$/.test(baseUrl) ? URL.parse(baseUrl) : null;
  if (!url) throw new Unusable("its package does not come from a plain https:// address");
  return USUAL_HOSTS[runner].test(url.hostname) ? undefined : url;
}

function imageOf({ identifier, version }: Package, origin: URL | undefined): string {
  const hasHost = /^[^/]*[.:][^/]*\//.test(identifier);
  const hasTag = /[:@][^/]*$/.test(identifier);
  const host = origin && !hasHost ? `${origin.host}/` : "";
  const image = host + identifier + (version && !hasTag ? `:${version}` : "");
  if (!isPlain("image", image)) throw new Unusable("its image's name is not a plain one");
  return image;
}
