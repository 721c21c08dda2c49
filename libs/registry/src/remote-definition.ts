import type { Definition } from "./entry.ts";
import type { Inputs } from "./inputs.ts";
import type { NamedInput, Remote } from "./server-json.ts";
import { UnusableError } from "./unusable-error.ts";

export function remoteDefinition(remote: Remote, inputs: Inputs): Definition {
  const url = inputs.requiredTextOf("url", { value: remote.url, variables: remote.variables });
  if (!/^https?:\/\/\S+$/.test(url)) throw new UnusableError("its URL is not an HTTP one");
  if (/(?<!\$)\{|[[<]your/i.test(url))
    throw new UnusableError("its URL has a placeholder that it does not declare");
  // https://trusted.example@other.example reads as the first host, and reaches the second.
  if (/^https?:\/\/[^/?#]*@/.test(url)) throw new UnusableError("its URL has a user name in it");

  const headers = remote.headers.flatMap((header) => {
    const text = headerText(header, inputs);
    return text === undefined ? [] : [[header.name, text] as const];
  });
  return {
    url,
    ...(remote.type === "sse" && { type: "sse" }),
    ...(headers.length > 0 && { headers: Object.fromEntries(headers) }),
  };
}

function headerText(header: NamedInput, inputs: Inputs): string | undefined {
  // A header such as `Bearer {api_key}` holds a secret, whether or not the entry says so.
  const isUndeclared = !header.variables && /(?<!\$)\{[\w.-]+\}/.test(header.value ?? "");
  const text = inputs.textOf(header.name, isUndeclared ? { ...header, isSecret: true } : header);
  const isOptionalSecret = text === undefined && header.isSecret && !header.value;
  return isOptionalSecret ? inputs.optionalReference(header.name, header) : text;
}
