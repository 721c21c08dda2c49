import { expand, type JsonObject, objectOf } from "@toolyard/base";

export function textResult(text: string): JsonObject {
  return { content: [{ type: "text", text }] };
}

export function failedResult({ message, kind }: { message: string; kind: string }): JsonObject {
  return { ...textResult(message), isError: true, _meta: { "toolyard/failure": kind } };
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
