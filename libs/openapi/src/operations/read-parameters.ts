import { type JsonObject, objectOf, stringOf } from "@toolyard/base";
import type { References } from "../description/references.ts";
import type { Parameter } from "../model/operation.ts";
import { listOf } from "./convert-schema.ts";
import { argumentNameOf, LOCATIONS } from "./names.ts";

/** The specification ignores the first three. The rest decide where a request goes, or how it is framed. */
const OWN_HEADERS =
  /^(?:accept|content-type|authorization|host|cookie|content-length|transfer-encoding|connection|keep-alive|upgrade|expect|te|proxy-.*)$/i;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export interface DescribedParameter {
  parameter: Parameter;
  schema: unknown;
  isRequired: boolean;
}

/** The parameters of a path and then of its operation, which replace those of the same name and location. */
export function readParameters(
  path: string,
  lists: unknown[],
  references: References,
  hasBody: boolean,
): DescribedParameter[] {
  const inPath = [...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => name);
  // Some descriptions leave a path's parameters undeclared.
  const implied = inPath.map((name): JsonObject => ({ name, in: "path", schema: { type: "string" } }));
  const all = [...implied, ...lists.flatMap(listOf).map((one) => references.follow(one))];
  const keyOf = ({ name, in: at }: JsonObject): string =>
    `${at} ${at === "header" ? String(name).toLowerCase() : name}`;
  const distinct = [...new Map(all.map((one) => [keyOf(one), one])).values()];
  const odd = distinct.find(
    (one) => !LOCATIONS.some((at) => at === one.in) || [undefined, ""].includes(one.name as string),
  );
  if (odd) throw new Error("one of its parameters has no name, or no known location");

  const taken = new Set(hasBody ? ["body"] : []);
  return LOCATIONS.flatMap((location) =>
    distinct
      .filter((one) => one.in === location)
      .flatMap((one) => {
        const name = String(one.name);
        if (location === "path" && !inPath.includes(name)) return [];
        if (location === "header" && OWN_HEADERS.test(name)) return [];
        if (location === "header" && !HEADER_NAME.test(name)) {
          if (one.required)
            throw new Error(`its header ${JSON.stringify(name)} has a name that HTTP cannot carry`);
          return [];
        }
        const style =
          stringOf(one.style) || (location === "path" || location === "header" ? "simple" : "form");
        const [mediaType, media] = Object.entries(objectOf(one.content))[0] ?? [];
        const parameter: Parameter = {
          name,
          in: location,
          argument: argumentNameOf(name, location, taken),
          style,
          explode: typeof one.explode === "boolean" ? one.explode : style === "form" || style === "cookie",
          ...(one.allowReserved === true && { allowReserved: true }),
          ...(mediaType && { mediaType }),
        };
        const schema = {
          allOf: [one.schema ?? references.follow(media).schema],
          description: one.description,
        };
        return [{ parameter, schema, isRequired: location === "path" || one.required === true }];
      }),
  );
}
