import type { BodyFormat } from "./operation.ts";

/** The type and subtype, in lower case. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function formatOf(mediaType: string): BodyFormat {
  const essence = essenceOf(mediaType);
  if (/[/+]json$/.test(essence)) return "json";
  if (essence === "application/x-www-form-urlencoded") return "form";
  if (essence.startsWith("multipart/")) return "multipart";
  return /^text\/|[/+](?:xml|(?:x-)?yaml|(?:x-)?ndjson|jsonl|javascript|graphql|sql)$/.test(essence)
    ? "text"
    : "binary";
}
