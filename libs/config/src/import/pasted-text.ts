/** A block as people copy it from a README or a config, made whole. Its lines keep their numbers. */
export function completePasted(pasted: string): string {
  const text = pasted.replace(/^\uFEFF/, "").replace(/^ {0,8}```\w*[ \t]*$/gm, "");
  const firstLine = text.split(/[\r\n]/).find((line) => line.trim() && !line.trim().startsWith("//")) ?? "";
  // The members of an object, without the braces around them.
  return /^"[^"]*"\s*:/.test(firstLine.trim()) ? `{${text}\n}` : text;
}
