import { isObject, mapValues } from "@toolyard/base";
import { UNUSED_HOST_KEYS } from "../dialects/check-foreign-keys.ts";
import { replaceReferences, type Syntax, withoutReferences } from "../environment/references.ts";
import { isOAuthKey } from "../schema/oauth-schema.ts";
import { isKnownKey, URL_KEYS } from "../schema/server-schema.ts";
import { replaceInArguments, replaceInText, replaceInUrl } from "../secrets/find-secrets.ts";
import { MASK } from "../secrets/mask-secrets.ts";

/** Masks the secrets in an entry as it was written, valid or not, so that it can be shown. */
export function maskDefinition(definition: unknown): unknown {
  return isObject(definition) ? mapValues(definition, maskMember) : maskAll(definition);
}

function maskMember(value: unknown, key: string): unknown {
  if (key === "env") return maskValues(value, "braced-or-bare");
  if (key === "headers" || key === "query") return maskValues(value, "braced");
  if (key === "oauth" && isObject(value))
    return mapValues(value, (option, name) =>
      isOAuthKey(name) && isFlat(option) ? option : maskAll(option),
    );
  if (key === "args" || (key === "command" && Array.isArray(value))) return maskArguments(value);
  if (key === "sandbox" && isObject(value))
    return mapValues(value, (rule) => (isFlat(rule) ? rule : maskAll(rule)));
  if (!isKnownKey(key) && !UNUSED_HOST_KEYS.includes(key)) return maskAll(value);
  if (typeof value !== "string") return isFlat(value) ? value : maskAll(value);

  if (["openapi", ...URL_KEYS].some((urlKey) => urlKey === key))
    return replaceInUrl(maskDefaults(value), maskBraced);
  if (key === "command") return replaceInText(maskDefaults(value), maskBraced);
  return maskDefaults(value);
}

function maskValues(values: unknown, syntax: Syntax): unknown {
  if (!isObject(values)) return maskAll(values);
  return mapValues(values, (value) =>
    typeof value === "string" ? maskLiteral(value, syntax) : maskAll(value),
  );
}

function maskArguments(args: unknown): unknown {
  if (!Array.isArray(args) || !isFlat(args)) return maskAll(args);
  const texts = args.map((arg) => maskDefaults(String(arg)));
  const masked = replaceInArguments(texts, (secret) => maskLiteral(secret, "braced-or-bare"));
  // A number that needs no mask stays a number.
  return masked.map((text, index) => (text === String(args[index]) ? args[index] : text));
}

/** Keeps a value that only refers to variables, since it tells the reader where the secret comes from. */
function maskLiteral(text: string, syntax: Syntax): string {
  const literal = withoutReferences(text, syntax);
  const onlyRefers = literal !== text && /^(?:(?:Bearer|Basic|Token) +)?$/i.test(literal);
  return onlyRefers || text === "" ? maskDefaults(text) : MASK;
}

function maskBraced(text: string): string {
  return maskLiteral(text, "braced");
}

function maskDefaults(text: string): string {
  return replaceReferences(text, "braced", ({ source, fallback }) =>
    fallback ? `${source.slice(0, source.indexOf(":-"))}:-${MASK}}` : source,
  );
}

function maskAll(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(maskAll);
  if (isObject(value)) return mapValues(value, maskAll);
  return value === null || value === undefined ? value : MASK;
}

function isFlat(value: unknown): boolean {
  return [value].flat().every((item) => typeof item !== "object" || item === null);
}
