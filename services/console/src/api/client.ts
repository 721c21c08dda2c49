import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { Api, Problem } from "@toolyard/gateway";
import { type ClientResponse, hc } from "hono/client";
import { type JsonObject, objectOf, parseJson, stringOf } from "./json.ts";
import { showNotice } from "./notices.ts";

/** The gateway's base URL, with any path prefix and no trailing slash. */
export const BASE = document.baseURI.replace(/\/?(?:[?#].*)?$/s, "");

/** These queries are read again only when their own topic changes. */
const COSTLY: unknown[] = ["tools", "registry"];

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

/** Shows every warning in the reply to a change, so that no page can forget to. */
async function sendShowingWarnings(to: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await send(to, init);
  if (init?.method === "GET" || !response.headers.get("content-type")?.includes("json")) return response;
  const { warning, warnings } = objectOf(await response.clone().json());
  for (const text of [warning, warnings].flat()) if (typeof text === "string") showNotice(text);
  return response;
}

export const api = hc<Api>(`${BASE}/api/v1`, { fetch: sendShowingWarnings });

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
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

interface QueryOptions {
  enabled?: boolean;
  staleTime?: number;
  /** Keeps the rows of the last filter on the page until the new ones have come. */
  keepsPrevious?: boolean;
}

/** A key that begins with a topic of the event stream, such as "jobs", is read again when that changes. */
export function useApiQuery<Reply extends ClientResponse<unknown>>(
  queryKey: unknown[],
  read: () => Promise<Reply>,
  { keepsPrevious, ...options }: QueryOptions = {},
): UseQueryResult<BodyOf<Reply>> {
  return useQuery({
    queryKey,
    queryFn: () => bodyOf(read()),
    placeholderData: keepsPrevious ? keepPreviousData : undefined,
    ...options,
  });
}

/** Runs a mutation, and then reads the page again. The result is dropped once it is off the page. */
export function useApiMutation<Output, Input = void>(
  change: (input: Input) => Promise<Output>,
  onDone?: () => void,
): UseMutationResult<Output, Error, Input> {
  return useMutation({
    mutationFn: change,
    gcTime: 0,
    onSuccess: onDone,
    onSettled: () =>
      void queries.invalidateQueries({ predicate: ({ queryKey }) => !COSTLY.includes(queryKey[0]) }),
  });
}

/** Posts JSON text as it is, where the typed client would write its numbers anew. */
export async function postJsonText(path: string, body: string): Promise<JsonObject> {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body };
  return objectOf(parseJson((await (await send(`${BASE}/api/v1${path}`, init)).text()) || "{}"));
}

/** Encodes a path parameter, which Hono's client would otherwise put into the URL as it is. */
export function nameParam(name: string): { param: { name: string } } {
  return { param: { name: encodeURIComponent(name) } };
}

/** Makes a change apply only to the version that the page shows or, with none, only to something new. */
export function atVersion(version: string | undefined): { headers: Record<string, string> } {
  return { headers: version === undefined ? { "if-none-match": "*" } : { "if-match": `"${version}"` } };
}
