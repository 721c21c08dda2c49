import type { AuditEntry } from "./entry.ts";

export const USAGE_GROUPS = ["server", "tool", "user"] as const;

export type UsageGroup = (typeof USAGE_GROUPS)[number];

/** A row of an index in PostgreSQL holds about 2,700 bytes, and JSON may write a character as six. */
const MAX_NAME_LENGTH = 200;

/** A tool has two names: its server's and its own. As JSON, any name is text that every storage can keep. */
export function usageScopeOf(group: UsageGroup, ...names: string[]): string {
  return `${group}=${JSON.stringify(names.map((name) => name.slice(0, MAX_NAME_LENGTH)))}`;
}

export function namesInUsageScope(scope: string): string[] {
  return JSON.parse(scope.slice(scope.indexOf("=") + 1));
}

/** The empty scope counts every call. A name that was not found gets no counter, since callers can make up any. */
export function usageScopesOf({ user, server, subject, asked, outcome }: AuditEntry): string[] {
  const scopes = ["", usageScopeOf("user", user)];
  if (server === undefined) return scopes;
  const wasResolved = asked === undefined && outcome !== "not_found";
  if (wasResolved || asked !== undefined) scopes.push(usageScopeOf("server", server));
  if (wasResolved && subject !== undefined) scopes.push(usageScopeOf("tool", server, subject));
  return scopes;
}
