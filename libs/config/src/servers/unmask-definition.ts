import { isDeepStrictEqual } from "node:util";
import { isObject, mapValues } from "@toolyard/base";
import { ConfigError } from "../errors/config-error.ts";
import { quotePath } from "../errors/problem.ts";
import { MASK } from "../secrets/mask-secrets.ts";
import { maskDefinition } from "./mask-definition.ts";

/** Puts the current values back wherever an edited entry still has what `maskDefinition` showed. */
export function unmaskDefinition(edited: unknown, current: unknown): unknown {
  return restore(edited, maskDefinition(current), current, []);
}

function restore(edited: unknown, masked: unknown, current: unknown, path: PropertyKey[]): unknown {
  if (isDeepStrictEqual(edited, masked)) return current;
  if (Array.isArray(edited)) return restoreItems(edited, asList(masked), asList(current), path);
  if (isObject(edited)) {
    return mapValues(edited, (value, key) =>
      restore(value, memberOf(masked, key), memberOf(current, key), [...path, key]),
    );
  }
  if (typeof edited !== "string" || !edited.includes(MASK)) return edited;
  throw new ConfigError(
    `${quotePath(path)} has ${MASK} where no saved value matches; write the whole value, or a \${VARIABLE}`,
  );
}

/** Arguments shift when one is added, so a masked one is recognised by its text and by the flag before it. */
function restoreItems(
  edited: unknown[],
  masked: unknown[],
  current: unknown[],
  path: PropertyKey[],
): unknown[] {
  return edited.map((item, index) => {
    const sameText = [...masked.keys()].filter((at) => isDeepStrictEqual(masked[at], item));
    const needsFlag = item === MASK || sameText.length > 1;
    const matches = needsFlag ? sameText.filter((at) => masked[at - 1] === edited[index - 1]) : sameText;
    const [match] = matches;
    const certain = match !== undefined && matches.every((at) => current[at] === current[match]);
    return certain ? current[match] : restore(item, undefined, undefined, [...path, index]);
  });
}

function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function memberOf(value: unknown, key: string): unknown {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}
