/** A browser would stall while laying out more characters than this. */
const MAX_SHOWN = 200_000;

export function truncateForDisplay(text: string): string {
  if (text.length <= MAX_SHOWN) return text;
  const left = (text.length - MAX_SHOWN).toLocaleString();
  return `${text.slice(0, MAX_SHOWN)}\n[${left} more characters are not shown.]`;
}
