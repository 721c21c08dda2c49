import { type JsonObject, objectOf, RawJson, stringifyJson, sumOf } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import { type Call, targetOf } from "../../core/calls/call.ts";
import type { View } from "../../core/servers/views/view.ts";

/** Each model counts tokens in its own way. This is the usual figure for English. */
export const BYTES_A_TOKEN = 4;

/** The smallest budget among the caller's profiles and the servers' entries. It is infinite if there is none. */
export function budgetOf({ profiles }: View, servers: ServerConfig[] = []): number {
  const budgets = [
    ...new Set(servers.map((server) => server.maxResultTokens)),
    ...profiles.map((profile) => profile.max_result_tokens),
  ];
  return Math.min(...budgets.map((tokens) => tokens ?? Number.POSITIVE_INFINITY));
}

/** The tools that a call's result came from. */
export function sourcesOf(call: Call): NonNullable<Call["sources"]> {
  return call.sources ?? [targetOf(call)];
}

/** A block's text, which may be raw. An image, a sound or a link has none. */
export function textOf(block: unknown): unknown {
  const { text, resource } = objectOf(block);
  return text ?? objectOf(resource).text;
}

export function blocksOf({ content }: JsonObject): unknown[] {
  return Array.isArray(content) ? content : [];
}

/** A model is shown the text or the structured content, which usually repeat each other. */
export function tokensOf(result: JsonObject): number {
  const textBytes = sumOf(blocksOf(result).map((block) => bytesOf(textOf(block))));
  return Math.ceil(Math.max(textBytes, bytesOf(result.structuredContent)) / BYTES_A_TOKEN);
}

function bytesOf(value: unknown): number {
  if (value === undefined) return 0;
  if (value instanceof RawJson) return value.bytes.length;
  return Buffer.byteLength(typeof value === "string" ? value : stringifyJson(value));
}
