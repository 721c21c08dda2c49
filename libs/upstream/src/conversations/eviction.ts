export interface Evictable {
  person: string;
  usedAt: number;
  isIdle: boolean;
  isDisposable: boolean;
}

/**
 * Chooses the idle connection to evict: a disposable one, or else the least recently used one of the person
 * with the largest share. Nobody with a smaller share than the `requester` loses state.
 */
export function chooseVictim<Candidate extends Evictable>(
  all: Candidate[],
  sizeOf: (candidate: Candidate) => number,
  requester?: string,
): Candidate | undefined {
  const idle = all.filter(({ isIdle }) => isIdle).sort((a, b) => a.usedAt - b.usedAt);
  const disposable = idle.find(({ isDisposable }) => isDisposable);
  if (disposable) return disposable;

  const shares = new Map<string | undefined, number>();
  for (const candidate of all)
    shares.set(candidate.person, (shares.get(candidate.person) ?? 0) + sizeOf(candidate));
  // The requester is about to open one more connection, so in a tie they lose their own.
  const shareOf = (person: string | undefined): number =>
    (shares.get(person) ?? 0) + (person === requester && person !== undefined ? 0.5 : 0);
  let victim: Candidate | undefined;
  for (const candidate of idle) {
    if (!victim || shareOf(candidate.person) > shareOf(victim.person)) victim = candidate;
  }
  return victim && shareOf(victim.person) >= shareOf(requester) ? victim : undefined;
}
