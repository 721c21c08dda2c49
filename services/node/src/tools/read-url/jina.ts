import { Failure } from "@toolyard/base";
import { baseUrlOf, type Env, keyOf, maskSecrets, type ServiceSettings } from "@toolyard/config";
import { httpFetch, networkReasonOf } from "@toolyard/http-client";
import { MAX_OUTPUT } from "../../toolkit/tool.ts";

const DEFAULT_BASE_URL = "https://r.jina.ai";

/** Jina Reader, which fetches a page and gives it as Markdown. */
export class Jina {
  readonly name: string;
  readonly #base: string;
  readonly #key: string;

  constructor(settings: ServiceSettings, env: Env) {
    this.#base = baseUrlOf(settings.baseUrl ?? DEFAULT_BASE_URL, "search.jina.base_url");
    this.#key = keyOf(settings.apiKey, "search.jina.api_key", env) ?? "";
    this.name = `Jina (${new URL(this.#base).host})`;
  }

  async read(url: URL, signal: AbortSignal): Promise<string> {
    const headers = { accept: "text/plain", ...(this.#key && { authorization: `Bearer ${this.#key}` }) };
    // A fragment, which a single-page app may route by, can travel only in a body.
    const [address, post] = url.hash
      ? [`${this.#base}/`, { method: "POST", body: new URLSearchParams({ url: url.href }) }]
      : [`${this.#base}/${url.href}`, {}];
    try {
      const response = await httpFetch(address, { ...post, headers, signal, redirect: "error" });
      let text = "";
      for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        text += piece;
        if (text.length > MAX_OUTPUT) break;
      }
      if (!response.ok) throw new Error(`HTTP ${response.status}: ${text}`);
      const failure = targetFailureIn(text);
      if (failure) throw new Error(failure);
      return text;
    } catch (error) {
      const masked = maskSecrets(networkReasonOf(error), [this.#key]).slice(0, 1000);
      throw new Failure("unavailable", `${this.name} failed: ${masked}`);
    }
  }
}

/**
 * Jina answers 200 for a page that it was refused, with a warning among the lines before the content. A page
 * may quote such a line, so the content is not searched.
 */
function targetFailureIn(text: string): string | undefined {
  const [, head = "", content = ""] = /^(Title: .*?)^Markdown Content:$(.*)/ms.exec(text) ?? [];
  const [, status] = /^Warning: Target URL returned error (.+)$/m.exec(head) ?? [];
  return status && `the page answered HTTP ${status}. ${content.trim()}`.trim();
}
