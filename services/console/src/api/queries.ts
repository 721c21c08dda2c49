import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ServerStatus, Tool } from "@toolyard/gateway";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import { createContext, useContext } from "react";
import { api, type BodyOf, bodyOf, POLL_MS, useApiQuery } from "./client.ts";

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
  return useApiQuery(["servers"], () => api.servers.$get(), { refetchInterval: POLL_MS });
}

export function useNodes(): UseQueryResult<{ nodes: ShownNode[] }> {
  return useApiQuery(["nodes"], () => api.nodes.$get(), { refetchInterval: POLL_MS });
}

export function usePendingApprovals(): UseQueryResult<{ approvals: ShownApproval[]; more: boolean }> {
  return useApiQuery(["approvals", "pending"], () => api.approvals.$get({ query: {} }), {
    refetchInterval: POLL_MS,
  });
}

/** There may be 10,000 tools, so they are refetched only when a server's state or tool count changes. */
export function useTools(): UseQueryResult<{ tools: ListedTool[] }> {
  const servers = useServers()
    .data?.servers.map(({ name, state, tools }) => `${name} ${state} ${tools}`)
    .join();
  return useQuery({
    queryKey: ["tools", servers],
    queryFn: () => bodyOf(api.tools.$get()),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function useProfiles(): UseQueryResult<{ profiles: Profile[] }> {
  return useApiQuery(["profiles"], () => api.profiles.$get(), { enabled: useHasScope("admin") });
}

export function useProfileNames(): string[] {
  return useProfiles().data?.profiles.map(({ name }) => name) ?? [];
}
