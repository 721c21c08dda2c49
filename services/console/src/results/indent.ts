import { format } from "jsonc-parser";

/** Longer text is cut for display anyway. */
const MAX_LENGTH = 200_000;

/** Changes only the white space of JSON. Any other text comes back as it is. */
export function indentedJson(text: string): string {
  if (text.length > MAX_LENGTH || !/^\s*[[{]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  // The library's own way of applying edits copies the text once for each.
  let end = 0;
  const pieces = format(text, undefined, { insertSpaces: true, tabSize: 2 }).map(
    ({ offset, length, content }) => {
      const piece = text.slice(end, offset) + content;
      end = offset + length;
      return piece;
    },
  );
  return pieces.join("") + text.slice(end);
}
