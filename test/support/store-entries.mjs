/** The live entries of a store whose keys start with the prefix, in key order. */
export async function entriesOf(store, prefix = "") {
  const found = new Map();
  for await (const batch of store.scan(prefix)) for (const { key, value } of batch) found.set(key, value);
  return [...found.keys()].sort().map((key) => ({ key, value: found.get(key) }));
}
