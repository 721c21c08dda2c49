import { Group, Pagination } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { EmptyState } from "./page.tsx";
import { SearchBox, useSearchText } from "./search-box.tsx";
import { Muted } from "./text.tsx";

const PAGE_SIZE = 25;
/** A list this short is read more quickly than it is searched. */
const MAX_UNSEARCHED = 5;

interface SearchedListProps<Item> {
  label: string;
  items: Item[];
  /** The texts in which each word of the search is looked for. */
  textsOf(item: Item): Array<string | undefined>;
  children(shown: Item[]): ReactNode;
}

/** Searches a list that the API gives whole, and shows it a page at a time. */
export function SearchedList<Item>({ label, items, textsOf, children }: SearchedListProps<Item>): ReactNode {
  const search = useSearchText();
  const [place, setPlace] = useState({ search, page: 1 });
  const [hasSearched, setHasSearched] = useState(false);
  if (search && !hasSearched) setHasSearched(true);
  const words = search.toLowerCase().split(/\s+/);
  const found = items.filter((item) => {
    const text = textsOf(item).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const pages = Math.ceil(found.length / PAGE_SIZE);
  const page = place.search === search ? Math.max(1, Math.min(place.page, pages)) : 1;
  const start = (page - 1) * PAGE_SIZE;
  const shown = found.slice(start, start + PAGE_SIZE);
  return (
    <>
      {(hasSearched || items.length > MAX_UNSEARCHED) && <SearchBox label={label} />}
      {search && found.length === 0 ? <EmptyState>Nothing matches that.</EmptyState> : children(shown)}
      {pages > 1 && (
        <Group justify="space-between">
          <Muted>
            {start + 1} to {start + shown.length} of {found.length}
          </Muted>
          <Pagination
            size="sm"
            total={pages}
            value={page}
            withControls={false}
            getItemProps={(number) => ({ "aria-label": `Page ${number}` })}
            onChange={(chosen) => {
              setPlace({ search, page: chosen });
              scrollTo(0, 0);
            }}
          />
        </Group>
      )}
    </>
  );
}
