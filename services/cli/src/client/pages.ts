/** Reads every page of a list. `read` is given the query for one page. */
export async function readAllPages<
  Key extends string,
  Page extends Record<Key, unknown[]> & { next?: string },
>(
  key: Key,
  read: (query: { limit: number; after?: string }) => Promise<Page>,
): Promise<Array<Page[Key][number]>> {
  const items: Array<Page[Key][number]> = [];
  let after: string | undefined;
  do {
    const page = await read({ limit: 1000, after });
    items.push(...page[key]);
    after = page.next;
  } while (after !== undefined);
  return items;
}
