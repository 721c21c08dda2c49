import { parse } from "tldts";
import { UsageError } from "../../../output/exit.ts";

/** The part of the host that its owner chose: `example` in mcp.example.co.uk, `devbox` in devbox.corp.lan. */
export function nameFromUrl(url: string): string {
  const hostname = URL.parse(url)?.hostname;
  if (!hostname || hostname.includes("$")) {
    throw new UsageError("No name can be derived from this URL. Check it, or give --name.");
  }
  return ownPart(hostname)
    .replace(/[^\w-]+/g, "-")
    .replace(/^-|-$/g, "");
}

function ownPart(hostname: string): string {
  if (hostname === "127.0.0.1" || hostname === "[::1]") return "localhost";
  const { isIp, isIcann, isPrivate, domainWithoutSuffix } = parse(hostname, { allowPrivateDomains: true });
  if (isIp) return hostname;
  if (isIcann || isPrivate) return domainWithoutSuffix ?? hostname;
  return hostname.replace(/^((mcp|api|www)\.)+(?=.+\.)/, "").replace(/\..*/, "");
}
