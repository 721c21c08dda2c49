import { type JsonObject, objectOf } from "../../api/json.ts";

/** A personal secret works only under these keys of an entry. */
const PERSONAL_KEYS = ["env", "headers"];

export function canBePersonal(definition: JsonObject, variable: string): boolean {
  return Object.entries(definition).every(
    ([key, value]) => PERSONAL_KEYS.includes(key) || !JSON.stringify(value).includes(`\${${variable}}`),
  );
}

/** Text in which the gateway takes no `$` for the start of a variable. */
export function literalText(text: string): string {
  return text.replace(/\$(?=\{)|^\$(?=[A-Z_])/g, () => "${$}");
}

/** Puts each text in the place of its variable. */
export function withVariables(definition: JsonObject, texts: Map<string, string>): JsonObject {
  const fill = (_key: string, value: unknown): unknown =>
    typeof value === "string"
      ? value.replace(/\$\{(\w+)\}/g, (source, name) => texts.get(name) ?? source)
      : value;
  return objectOf(JSON.parse(JSON.stringify(definition), fill));
}
