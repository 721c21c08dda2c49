export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** The line end that most of a text's lines have. */
export function dominantLineEnd(text: string): "\n" | "\r\n" {
  const crlf = text.length - withLf(text).length;
  const all = text.length - text.replaceAll("\n", "").length;
  return crlf * 2 > all ? "\r\n" : "\n";
}

/** Converts an offset in `withLf(text)` to the same position in `text`. */
export function offsetIn(text: string, offset: number): number {
  let place = offset;
  for (let at = text.indexOf("\r\n"); at !== -1 && at < place; at = text.indexOf("\r\n", at + 2)) place++;
  return place;
}
