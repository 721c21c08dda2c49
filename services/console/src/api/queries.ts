import type { UseQueryResult } from "@tanstack/react-query";
import type { ServerStatus, Tool } from "@toolyard/gateway";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import { createContext, useContext } from "react";
import { api, type BodyOf, useApiQuery } from "./client.ts";

// The queries that several pages share.

export type CurrentUser = BodyOf<ReturnType<typeof api.me.$get>>;
export type Profile = BodyOf<ReturnType<typeof api.profiles.$get>>["profiles"][number];
export type ListedTool = Pick<Tool, "name" | "server" | "originalName" | "description"> &
  Record<string, unknown>;

export const CurrentUserContext = createContext<CurrentUser>({ name: "", scopes: [], profiles: [] });

export function useHasScope(scope: CurrentUser["scopes"][number]): boolean {
  return useContext(CurrentUserContext).scopes.includes(scope);
}

export function useServers(): UseQueryResult<{ servers: ServerStatus[] }> {
  return useApiQuery(["servers"], () => api.servers.$get());
}

export function useNodes(): UseQueryResult<{ nodes: ShownNode[] }> {
  return useApiQuery(["nodes"], () => api.nodes.$get());
}

export function usePendingApprovals(): UseQueryResult<{ approvals: ShownApproval[]; more: boolean }> {
  return useApiQuery(["approvals", "pending"], () => api.approvals.$get({ query: {} }));
}

/** How many approvals wait, such as "3" or "100+". It is empty if none does. */
export function useWaitingCount(): string {
  const { approvals = [], more = false } = usePendingApprovals().data ?? {};
  return approvals.length > 0 ? `${approvals.length}${more ? "+" : ""}` : "";
}

/** There may be 10,000 tools, so they are read again only when they have changed. */
export function useTools(): UseQueryResult<{ tools: ListedTool[] }> {
  return useApiQuery(["tools"], () => api.tools.$get(), { staleTime: Number.POSITIVE_INFINITY });
}

export function useProfiles(): UseQueryResult<{ profiles: Profile[] }> {
  return useApiQuery(["profiles"], () => api.profiles.$get(), { enabled: useHasScope("admin") });
}

export function useProfileNames(): string[] {
  return useProfiles().data?.profiles.map(({ name }) => name) ?? [];
}
