import { type JsonObject, objectOf } from "@toolyard/base";

export function textResult(text: string): JsonObject {
  return { content: [{ type: "text", text }] };
}

export function failedResult({ message, kind }: { message: string; kind: string }): JsonObject {
  return { ...textResult(message), isError: true, _meta: { "toolyard/failure": kind } };
}

/** The text of each of a result's blocks. One with no text is named in brackets, with `hint` after its name. */
export function textsIn({ content }: JsonObject, hint = ""): string[] {
  return (Array.isArray(content) ? content : []).map(objectOf).map((block) => {
    const { text, uri, mimeType } = block.type === "resource" ? objectOf(block.resource) : block;
    if (typeof text === "string") return text;
    return `[${[block.type, uri, mimeType].filter(Boolean).join(" ")}${hint}]`;
  });
}
