import { Ajv2020 } from "ajv/dist/2020.js";

const ajv = new Ajv2020({ strict: false, logger: false, validateFormats: false, addUsedSchema: false });

/** Why a model's API would refuse a request that has this input schema, if it would. */
export function refusalOf({ $schema: _draft, ...schema }) {
  if (schema.type !== "object" || !schema.properties) return "it is not an object with properties";
  if (["anyOf", "oneOf", "allOf", "not", "enum"].some((keyword) => keyword in schema))
    return "it is a choice";
  if (Object.keys(schema.properties).some((name) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(name)))
    return "a name is odd";
  try {
    ajv.compile(schema);
    JSON.stringify(schema, (_key, part) => {
      if ([part?.type].flat().includes("array") && !part.items) throw new Error("an array has no items");
      return part;
    });
  } catch (error) {
    return error.message;
  }
  return undefined;
}
