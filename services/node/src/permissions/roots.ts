import { fileURLToPath } from "node:url";
import { Failure } from "@toolyard/base";
import { realPath } from "@toolyard/guardian";
import type { Caller } from "@toolyard/mcp";
import { z } from "zod";

const ANSWER_TIMEOUT_MS = 30_000;
const MAX_ROOTS = 1000;
const MAX_URI_LENGTH = 8192;

const RootsResult = z.object({
  roots: z.array(z.object({ uri: z.string().max(MAX_URI_LENGTH) })).max(MAX_ROOTS),
});

/** The real paths of the client's roots. They are asked for each time, since a client may change them. */
export async function rootsOf(caller: Caller): Promise<string[]> {
  if (!caller.capabilities.roots) return [];
  const round = { inputRequests: { roots: { method: "roots/list" } } };
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ANSWER_TIMEOUT_MS);
  try {
    const answers = await caller.ask(round, AbortSignal.any([caller.signal, timeout.signal]));
    const urls = RootsResult.parse(answers.roots).roots.flatMap(({ uri }) => URL.parse(uri) ?? []);
    const local = urls.filter(({ protocol, host }) => protocol === "file:" && host === "");
    return await Promise.all(local.map((url) => realPath(fileURLToPath(url), "/")));
  } catch (error) {
    caller.signal.throwIfAborted();
    throw new Failure(
      "forbidden",
      `The client declares roots but ${describeFailure(error, timeout.signal)}, so only the allowed directories can be used.`,
    );
  } finally {
    clearTimeout(timer);
  }
}

function describeFailure(error: unknown, timeout: AbortSignal): string {
  if (timeout.aborted) return `did not list them within ${ANSWER_TIMEOUT_MS / 1000} s`;
  const isTooBig = error instanceof z.ZodError && error.issues.some(({ code }) => code === "too_big");
  return isTooBig
    ? `is over the limit of ${MAX_ROOTS} roots, or of ${MAX_URI_LENGTH} characters in one`
    : "did not list them";
}
