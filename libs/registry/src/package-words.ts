import { isPlain } from "./package-names.ts";
import type { Runner } from "./runner-options.ts";
import type { Package } from "./server-json.ts";
import { UnusableError } from "./unusable-error.ts";

/** A default registry is not named in the command, so that the operator's own mirror stays in use. */
const DEFAULT_HOSTS: Record<Runner, RegExp> = {
  npx: /(?:^|\.)npmjs\.(?:org|com)$/,
  uvx: /^pypi\.org$/,
  docker: /(?:^|\.)docker\.io$/,
};

/** The words that name a package to its runner, at the version and from the place that are listed. */
export function packageWords(runner: Runner, pkg: Package): string[] {
  const { identifier, version } = pkg;
  const origin = originOf(runner, pkg.registryBaseUrl);
  if (version && !isPlain("version", version))
    throw new UnusableError("its package's version is not a plain one");
  if (runner === "docker") return [imageOf(pkg, origin)];

  if (!isPlain(runner === "npx" ? "npm" : "pypi", identifier)) {
    throw new UnusableError("its package's name is not a plain one");
  }
  const spec = version ? `${identifier}@${version}` : identifier;
  // Without this, a private package's name would be looked up in public, where anyone can take it.
  const flag = runner === "npx" ? "--registry" : "--default-index";
  return origin ? [`${flag}=${origin.href}`, spec] : [spec];
}

function originOf(runner: Runner, baseUrl: string | null | undefined): URL | undefined {
  if (!baseUrl) return undefined;
  const url = /^https:\/\/[\w.:/-]+$/.test(baseUrl) ? URL.parse(baseUrl) : null;
  if (!url) throw new UnusableError("its package does not come from a plain https:// address");
  return DEFAULT_HOSTS[runner].test(url.hostname) ? undefined : url;
}

function imageOf({ identifier, version }: Package, origin: URL | undefined): string {
  const hasHost = /^[^/]*[.:][^/]*\//.test(identifier);
  const hasTag = /[:@][^/]*$/.test(identifier);
  const host = origin && !hasHost ? `${origin.host}/` : "";
  const image = host + identifier + (version && !hasTag ? `:${version}` : "");
  if (!isPlain("image", image)) throw new UnusableError("its image's name is not a plain one");
  return image;
}
