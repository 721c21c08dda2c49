/** A tool that a search has added to a client's list. */
interface LoadedTool {
  name: string;
  /** Whether the client has been sent a list with it. */
  sent?: true;
  /** The sequence number of its latest call. It is not a time, since replicas' clocks differ. */
  called?: number;
}

/** The tools that searches have loaded. New ones go at the end, which keeps clients' prompt caches valid. */
export type WorkingSet = readonly LoadedTool[];

export interface WorkingSetRules {
  limit: number;
  /** Whether the tool is listed anyway, and so needs no place in the set. */
  isAlwaysLoaded(name: string): boolean;
  exists(name: string): boolean;
}

/** Adds the tools that a search found, best first. They make room by evicting others, never each other. */
export function withFound(set: WorkingSet, found: string[], rules: WorkingSetRules): WorkingSet {
  const { limit, isAlwaysLoaded, exists } = rules;
  const wanted = new Set([...new Set(found)].filter((name) => !isAlwaysLoaded(name)).slice(0, limit));
  const tools = set.filter(({ name }) => !isAlwaysLoaded(name));
  const present = new Set(tools.map(({ name }) => name));
  const added = [...wanted].filter((name) => !present.has(name)).map((name) => ({ name }));

  function rankOf({ name, sent, called }: LoadedTool): number {
    if (!exists(name)) return -2;
    return called ?? (sent ? 0 : -1);
  }
  const candidates = tools.filter(({ name }) => !wanted.has(name)).sort((a, b) => rankOf(a) - rankOf(b));
  const evicted = new Set(candidates.slice(0, Math.max(0, tools.length + added.length - limit)));
  return [...tools.filter((tool) => !evicted.has(tool)), ...added];
}

export function withSent(set: WorkingSet, names: ReadonlySet<unknown>): WorkingSet {
  return set.map((tool) => (names.has(tool.name) ? { ...tool, sent: true } : tool));
}

/** Records a call of a tool. It returns the same set if the call changes nothing. */
export function withCall(set: WorkingSet, name: string): WorkingSet {
  const tool = set.find((candidate) => candidate.name === name);
  if (!tool) return set;
  const latest = Math.max(...set.map(({ called = 0 }) => called));
  return tool.called === latest ? set : set.with(set.indexOf(tool), { ...tool, called: latest + 1 });
}
