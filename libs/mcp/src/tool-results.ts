import { expand, type JsonObject, objectOf } from "@toolyard/base";

export function textResult(text: string): JsonObject {
  return { content: [{ type: "text", text }] };
}

export function failedResult(failure: {
  message: string;
  kind: string;
  retryAfterSeconds?: number;
}): JsonObject {
  const { message, kind, retryAfterSeconds: seconds } = failure;
  const _meta = {
    "toolyard/failure": kind,
    ...(seconds !== undefined && { "toolyard/retryAfter": seconds }),
  };
  return { ...textResult(message), isError: true, _meta };
}

/** Returns the text of each content block. A block without text becomes its type and `hint`, in brackets. */
export function textsIn({ content }: JsonObject, hint = "", read = expand): string[] {
  return (Array.isArray(content) ? content : []).map(objectOf).map((block) => {
    const { text: given, uri, mimeType } = block.type === "resource" ? objectOf(block.resource) : block;
    const text = read(given);
    if (typeof text === "string") return text;
    return `[${[block.type, uri, mimeType].filter(Boolean).join(" ")}${hint}]`;
  });
}
