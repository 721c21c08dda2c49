/** A tool that a search has added to a client's list. */
interface Member {
  name: string;
  /** Whether the client has been sent a list with it. */
  sent?: true;
  /** Its place in the order of the set's calls. It is not a time, since replicas' clocks differ. */
  called?: number;
}

/** In the order in which they joined, so that a list only grows at its end, which keeps prompt caches warm. */
export type WorkingSet = readonly Member[];

export interface Room {
  limit: number;
  /** Whether the tool is listed anyway, and so needs no place in the set. */
  isStanding(name: string): boolean;
  exists(name: string): boolean;
}

/** Adds the tools that a search found, best first. They make room by evicting others, never each other. */
export function withFound(set: WorkingSet, found: string[], { limit, isStanding, exists }: Room): WorkingSet {
  const wanted = new Set([...new Set(found)].filter((name) => !isStanding(name)).slice(0, limit));
  const members = set.filter(({ name }) => !isStanding(name));
  const present = new Set(members.map(({ name }) => name));
  const joining = [...wanted].filter((name) => !present.has(name)).map((name) => ({ name }));

  function worthOf({ name, sent, called }: Member): number {
    if (!exists(name)) return -2;
    return called ?? (sent ? 0 : -1);
  }
  const candidates = members.filter(({ name }) => !wanted.has(name)).sort((a, b) => worthOf(a) - worthOf(b));
  const evicted = new Set(candidates.slice(0, Math.max(0, members.length + joining.length - limit)));
  return [...members.filter((member) => !evicted.has(member)), ...joining];
}

export function withSent(set: WorkingSet, names: ReadonlySet<unknown>): WorkingSet {
  return set.map((member) => (names.has(member.name) ? { ...member, sent: true } : member));
}

/** Gives the same set if the call changes nothing. */
export function withCall(set: WorkingSet, name: string): WorkingSet {
  const member = set.find((candidate) => candidate.name === name);
  if (!member) return set;
  const latest = Math.max(...set.map(({ called = 0 }) => called));
  return member.called === latest ? set : set.with(set.indexOf(member), { ...member, called: latest + 1 });
}
