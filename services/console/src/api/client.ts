import {
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { Api, Problem } from "@toolyard/gateway";
import { type ClientResponse, hc } from "hono/client";
import { objectOf, parseJson, stringOf } from "./json.ts";

/** The gateway's base URL, with any path prefix and no trailing slash. */
export const BASE = document.baseURI.replace(/\/?(?:[?#].*)?$/s, "");
export const POLL_MS = 3000;

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Like `fetch`, but any failure rejects with a message for the user. */
export async function send(to: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await fetch(to, init).catch((error) => {
    throw init?.signal?.aborted ? error : new ApiError(0, "The gateway cannot be reached.");
  });
  if (response.ok) return response;
  const { detail, error, result } = objectOf(await response.json().catch(() => undefined));
  const [content] = [objectOf(result).content].flat();
  const message = stringOf(detail ?? objectOf(error).message ?? objectOf(content).text);
  throw new ApiError(response.status, message || `The gateway answered HTTP ${response.status}.`);
}

export const api = hc<Api>(`${BASE}/api/v1`, { fetch: send });

export const queries: QueryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      if (isSignedOut(error) && queryKey[0] !== "me") void queries.invalidateQueries({ queryKey: ["me"] });
    },
  }),
});

export function isSignedOut(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

type JsonBody<Reply> = Reply extends ClientResponse<infer Body, infer _Status, "json"> ? Body : never;
export type BodyOf<Reply> = Exclude<JsonBody<Awaited<Reply>>, Problem>;

export async function bodyOf<Reply extends ClientResponse<unknown>>(
  reply: Promise<Reply>,
): Promise<BodyOf<Reply>> {
  // The cast holds because the gateway answers with the route's schema, from which the type is inferred.
  return parseJson(await (await reply).text()) as BodyOf<Reply>;
}

export function useApiQuery<Reply extends ClientResponse<unknown>>(
  queryKey: unknown[],
  read: () => Promise<Reply>,
  options: { refetchInterval?: number; enabled?: boolean; staleTime?: number } = {},
): UseQueryResult<BodyOf<Reply>> {
  return useQuery({ queryKey, queryFn: () => bodyOf(read()), ...options });
}

/** Runs a mutation, and then refetches every query. The result is dropped once it is off the page. */
export function useApiMutation<Output, Input = void>(
  change: (input: Input) => Promise<Output>,
  onDone?: () => void,
): UseMutationResult<Output, Error, Input> {
  return useMutation({
    mutationFn: change,
    gcTime: 0,
    onSuccess: onDone,
    onSettled: () => void queries.invalidateQueries(),
  });
}

/** Encodes a path parameter, which Hono's client would otherwise put into the URL as it is. */
export function nameParam(name: string): { param: { name: string } } {
  return { param: { name: encodeURIComponent(name) } };
}

/** Makes a change apply only to the version that the page shows or, with none, only to something new. */
export function atVersion(version: string | undefined): { headers: Record<string, string> } {
  return { headers: version === undefined ? { "if-none-match": "*" } : { "if-match": `"${version}"` } };
}
