import { until } from "./processes.mjs";

export const ADMIN_TOKEN = "admin-token-for-tests";
export const CLIENT_TOKEN = "client-token-for-tests";

/** A client of the HTTP API of the gateway at `url`. */
export function apiClient(url) {
  async function api(method, path, body, { token = ADMIN_TOKEN, headers, signal } = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      signal,
      headers: {
        authorization: `Bearer ${token}`,
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: text && JSON.parse(text) };
  }
  const server = async (name) => (await api("GET", `/servers/${encodeURIComponent(name)}`)).body;
  return {
    url,
    api,
    server,
    /** Resolves with the MCP result, or with the problem. */
    call: async (tool, args = {}, options = {}) =>
      (await api("POST", `/tools/${tool}/call`, { arguments: args }, options)).body,
    toolNames: async () => (await api("GET", "/tools")).body.tools.map(({ name }) => name),
    metrics: async () =>
      (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).text(),
    /** Waits until every server has been tried once. */
    settled: () =>
      until(async () => {
        const { servers } = (await api("GET", "/servers")).body;
        return servers.every(({ state }) => state !== "starting" && state !== "idle");
      }, "the servers to be tried"),
  };
}

/** The text of a tool's result. It throws on a problem, so that a test shows the reason. */
export function textOf(result) {
  if (!result.content) throw new Error(`Not a tool's result: ${JSON.stringify(result)}`);
  return result.content.map(({ text }) => text).join("");
}
