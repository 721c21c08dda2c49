import { expand, Failure, type JsonObject, messageOf, objectOf, stringOf } from "@toolyard/base";
import {
  baseUrlOf,
  type Env,
  keyOf,
  maskSecrets,
  parseServer,
  type ServerConfig,
  type ServiceSettings,
} from "@toolyard/config";
import type { Upstreams } from "@toolyard/upstream";
import { MAX_OUTPUT } from "../toolkit/tool.ts";

const DEFAULT_BASE_URL = "https://mcp.exa.ai/mcp";

/** Exa's hosted MCP server. */
export class Exa {
  readonly name: string;
  readonly #upstreams: Upstreams;
  readonly #server: ServerConfig;
  readonly #key: string;

  constructor(settings: ServiceSettings, env: Env, upstreams: Upstreams) {
    const url = baseUrlOf(settings.baseUrl ?? DEFAULT_BASE_URL, "search.exa_mcp.base_url");
    this.#key = keyOf(settings.apiKey, "search.exa_mcp.api_key", env) ?? "";
    this.name = `Exa (${new URL(url).host})`;
    this.#upstreams = upstreams;
    const headers = this.#key ? { "x-api-key": this.#key } : {};
    this.#server = parseServer("exa", { url, headers, spares: 0 }).config;
  }

  search(query: string, numResults: number, signal: AbortSignal): Promise<string> {
    return this.#call("web_search_exa", { query, numResults }, signal);
  }

  read(url: URL, signal: AbortSignal): Promise<string> {
    return this.#call("web_fetch_exa", { urls: [url.href], maxCharacters: MAX_OUTPUT + 1 }, signal);
  }

  async #call(name: string, args: JsonObject, signal: AbortSignal): Promise<string> {
    const call = { method: "tools/call", params: { name, arguments: args }, server: this.#server };
    const channel = { signal, notify() {}, ask: () => Promise.reject(this.#failure("it asked a question")) };
    const result = await this.#upstreams
      .call({ ...call, affinity: "node", person: "node", capabilities: {}, retries: false }, channel)
      .catch((error) => Promise.reject(this.#failure(messageOf(error))));
    const parts = Array.isArray(result.content) ? result.content : [];
    const text = parts.flatMap((part) => stringOf(expand(objectOf(part).text)) ?? []).join("\n\n");
    if (result.isError) throw this.#failure(text);
    return text;
  }

  #failure(why: string): Failure {
    return new Failure("unavailable", `${this.name} failed: ${maskSecrets(why, [this.#key]).slice(0, 1000)}`);
  }
}
