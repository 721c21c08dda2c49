import { compile } from "./compile.ts";
import { buildRequest } from "./request/build-request.ts";

export function compileText(text: string | Buffer) {
  return compile({ url: "https://api.example/v1/openapi.json", bytes: Buffer.from(text) });
}

export function compilePaths(paths: object, more = {}) {
  return compileText(JSON.stringify({ openapi: "3.0.3", paths, ...more }));
}

/** One POST operation, and a function that makes its request of some arguments. */
export async function operationOf(path: string, described: object, configured = {}) {
  const { operations, skipped } = await compilePaths({ [path]: { post: described } });
  const [operation] = operations;
  if (!operation) throw new Error(skipped[0]);
  const base = new URL("https://api.example/v1");
  const request = (args: unknown) =>
    buildRequest(operation, args, base, { headers: {}, query: {}, ...configured });
  return { operation, request };
}
