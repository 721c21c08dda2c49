import { Failure } from "@toolyard/base";
import { dominantLineEnd, offsetIn, withLf } from "../../files/line-ends.ts";

const MAX_LISTED = 5;

/** Replaces the only occurrence of `oldText`. Any line endings match, and new lines get the file's. */
export function replaceOnce(text: string, oldText: string, newText: string): { text: string; line: number } {
  const [plain, wanted] = [withLf(text), withLf(oldText)];
  const lineAt = (offset: number): number => plain.slice(0, offset).split("\n").length;
  const places: number[] = [];
  let at = plain.indexOf(wanted);
  for (; at !== -1 && places.length < MAX_LISTED; at = plain.indexOf(wanted, at + 1)) places.push(at);

  const [place] = places;
  if (place === undefined) {
    const squeeze = (some: string): string => some.replace(/\s+/g, " ").trim();
    const hint = squeeze(plain).includes(squeeze(wanted))
      ? " It is there with other spaces or indentation."
      : "";
    throw new Failure(
      "invalid",
      `old_text is not in the file.${hint} Read the file, and copy the text exactly.`,
    );
  }
  if (places.length > 1) {
    const lines = places.map(lineAt).join(", ") + (at === -1 ? "" : " and more");
    throw new Failure(
      "invalid",
      `old_text is in the file more than once, at lines ${lines}. Include the lines around it, so that it is unique.`,
    );
  }
  const [start, end] = [offsetIn(text, place), offsetIn(text, place + wanted.length)];
  const lineEnd = dominantLineEnd(wanted.includes("\n") ? text.slice(start, end) : text);
  const replacement = withLf(newText).replaceAll("\n", lineEnd);
  return { text: text.slice(0, start) + replacement + text.slice(end), line: lineAt(place) };
}
