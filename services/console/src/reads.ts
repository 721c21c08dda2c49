import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ServerStatus, ShownApproval, ShownNode, Tool } from "@toolyard/gateway";
import { createContext, useContext } from "react";
import { api, type BodyOf, bodyOf, LIVE_MS, useRead } from "./api.ts";

// What several pages show.

export type Me = BodyOf<ReturnType<typeof api.me.$get>>;
export type Profile = BodyOf<ReturnType<typeof api.profiles.$get>>["profiles"][number];
export type ListedTool = Pick<Tool, "name" | "server" | "originalName" | "description"> &
  Record<string, unknown>;

export const MeContext = createContext<Me>({ name: "", scopes: [], profiles: [] });

export function useCan(scope: Me["scopes"][number]): boolean {
  return useContext(MeContext).scopes.includes(scope);
}

export function useServers(): UseQueryResult<{ servers: ServerStatus[] }> {
  return useRead(["servers"], () => api.servers.$get(), { refetchInterval: LIVE_MS });
}

export function useNodes(): UseQueryResult<{ nodes: ShownNode[] }> {
  return useRead(["nodes"], () => api.nodes.$get(), { refetchInterval: LIVE_MS });
}

export function usePending(): UseQueryResult<{ approvals: ShownApproval[]; more: boolean }> {
  return useRead(["approvals", "pending"], () => api.approvals.$get({ query: {} }), {
    refetchInterval: LIVE_MS,
  });
}

/** There may be ten thousand, so they are read again only when a server's state or count has changed. */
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
  return useRead(["profiles"], () => api.profiles.$get(), { enabled: useCan("admin") });
}
