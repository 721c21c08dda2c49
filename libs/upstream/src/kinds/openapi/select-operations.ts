import { objectOf } from "@toolyard/base";
import { matchesAny } from "@toolyard/base/wildcard";
import type { HttpServer } from "@toolyard/config";
import type { Operation } from "@toolyard/openapi";

const TAG = "tag:";

/** Applies `includeTools` and `excludeTools`. A tag may be written bare, unless a tool has that name. */
export function selectOperations(operations: Operation[], { openapi }: HttpServer): Operation[] {
  const names = new Set(operations.map(({ tool }) => tool.name));
  function matcherOf(patterns: string[]): (operation: Operation) => boolean {
    const ofTags = patterns.filter((one) => one.startsWith(TAG)).map((one) => one.slice(TAG.length));
    const bare = new Set(patterns.filter((one) => !names.has(one)));
    return ({ tool }) =>
      matchesAny(patterns, tool.name) ||
      [objectOf(tool._meta)["toolyard/tags"] ?? []]
        .flat()
        .map(String)
        .some((tag) => bare.has(tag) || matchesAny(ofTags, tag));
  }
  const [isIncluded, isExcluded] = [matcherOf(openapi?.include ?? ["*"]), matcherOf(openapi?.exclude ?? [])];
  return operations.filter((operation) => isIncluded(operation) && !isExcluded(operation));
}
