import { isDeepStrictEqual } from "node:util";
import { type Era, hasView } from "@toolyard/mcp";
import type { ServerInfo } from "./handshake.ts";

/** All that a server lists, exactly as it sent it. A list that could not be read whole is absent. */
export interface ServerManifest extends ServerInfo {
  tools: unknown[];
  prompts?: unknown[];
  resources?: unknown[];
  resourceTemplates?: unknown[];
  /** Why a list is absent. */
  warnings: string[];
  /** Warnings that reading the lists again would not remove, such as why a tool was left out. */
  notes?: string[];
  /** Whether the server speaks the legacy era as well as the modern one that these lists are from. */
  hasBothEras?: boolean;
  /** The server's manifest in the legacy era, if that differs. */
  legacy?: ServerManifest;
  /** Whether the server has a view for a client that can show MCP Apps. Earlier releases did not store it. */
  isApp?: boolean;
  /** The server's manifest for such a client, if that differs. */
  withUi?: ServerManifest;
  /** The seconds that the server asked us to wait before reading an absent list again. */
  retryAfter?: number;
}

function listsOf(manifest: ServerManifest): unknown[] {
  const { capabilities, instructions, tools, prompts, resources, resourceTemplates } = manifest;
  return [capabilities, instructions, tools, prompts, resources, resourceTemplates];
}

export function hasSameLists(a: ServerManifest, b: ServerManifest): boolean {
  return isDeepStrictEqual(listsOf(a), listsOf(b));
}

/** The manifest of a server that speaks both eras. */
export function joinEras(a: ServerManifest, b: ServerManifest): ServerManifest {
  const [modern, legacy] = a.era === "modern" ? [a, b] : [b, a];
  return {
    ...modern,
    hasBothEras: true,
    warnings: [...new Set([...modern.warnings, ...legacy.warnings])],
    ...(legacy.hasSessions && { hasSessions: true }),
    ...(!hasSameLists(modern, legacy) && { legacy }),
  };
}

/** The manifest itself, and those for another era or another kind of client. */
export function variantsOf(manifest: ServerManifest): ServerManifest[] {
  const { legacy, withUi } = manifest;
  return [manifest, ...(legacy ? [legacy] : []), ...(withUi ? variantsOf(withUi) : [])];
}

export function hasViews(manifest: ServerManifest): boolean {
  return variantsOf(manifest).some(({ tools }) => tools.some(hasView));
}

/** The manifest of an app, from what it lists for clients without and with a UI. */
export function joinAudiences(plain: ServerManifest, withUi: ServerManifest): ServerManifest {
  const isSame = hasSameLists(plain, withUi) && hasSameLists(plain.legacy ?? plain, withUi.legacy ?? withUi);
  return { ...plain, isApp: true, ...(!isSame && { withUi }) };
}

/** The lists for a client of this era, with or without a UI. */
export function variantOf(manifest: ServerManifest, era: Era, hasUi = false): ServerManifest {
  const own = (hasUi && manifest.withUi) || manifest;
  return (era === "legacy" && own.legacy) || own;
}

/** A list that could not be read stays as it was in `previous`. */
export function withMissingLists(read: ServerManifest, previous: ServerManifest | undefined): ServerManifest {
  const { legacy, withUi } = read;
  return {
    ...read,
    prompts: read.prompts ?? previous?.prompts ?? [],
    resources: read.resources ?? previous?.resources ?? [],
    resourceTemplates: read.resourceTemplates ?? previous?.resourceTemplates ?? [],
    ...(legacy && { legacy: withMissingLists(legacy, previous?.legacy ?? previous) }),
    ...(withUi && { withUi: withMissingLists(withUi, previous?.withUi ?? previous) }),
  };
}
