/** The first few items, and the number of the others. */
export function summarise(items: string[], maxShown = 4): string {
  const shown = items.slice(0, maxShown).join(", ");
  return items.length > maxShown ? `${shown} and ${items.length - maxShown} more` : shown;
}
