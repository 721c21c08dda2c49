/** What the choice of a connection to close depends on. */
export interface Evictable {
  person: string;
  usedAt: number;
  isIdle: boolean;
  isDisposable: boolean;
}

/**
 * The idle connection whose closing costs least: one that holds nothing, else the least recently
 * used of whoever holds most. With a `requester`, nobody who holds less than they do loses state.
 */
export function chooseVictim<Held extends Evictable>(
  all: Held[],
  sizeOf: (held: Held) => number,
  requester?: string,
): Held | undefined {
  const idle = all.filter(({ isIdle }) => isIdle).sort((a, b) => a.usedAt - b.usedAt);
  const disposable = idle.find(({ isDisposable }) => isDisposable);
  if (disposable) return disposable;

  const shares = new Map<string | undefined, number>();
  for (const held of all) shares.set(held.person, (shares.get(held.person) ?? 0) + sizeOf(held));
  // The requester is about to hold one more, so in a tie they give up their own.
  const shareOf = (person: string | undefined): number =>
    (shares.get(person) ?? 0) + (person === requester && person !== undefined ? 0.5 : 0);
  let victim: Held | undefined;
  for (const held of idle) {
    if (!victim || shareOf(held.person) > shareOf(victim.person)) victim = held;
  }
  return victim && shareOf(victim.person) >= shareOf(requester) ? victim : undefined;
}
