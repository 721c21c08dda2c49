/** A browser would stall on laying out more. */
const MAX_SHOWN = 200_000;

/** As much of a text as one block shows. */
export function cut(text: string): string {
  if (text.length <= MAX_SHOWN) return text;
  const left = (text.length - MAX_SHOWN).toLocaleString();
  return `${text.slice(0, MAX_SHOWN)}\n[${left} more characters are not shown.]`;
}
