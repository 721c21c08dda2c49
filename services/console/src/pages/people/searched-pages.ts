import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { usePaging } from "../../components/pager.tsx";
import { useSearchText } from "../../components/search-box.tsx";

const PAGE_SIZE = 20;

interface SearchedPages {
  query: { q: string; limit: number; after: string | undefined };
  buttons(next: string | undefined): ReactNode;
}

/** Keeps the place in a list that the API searches and pages. A new search starts at its first page. */
export function useSearchedPages(param: string): SearchedPages {
  const [q] = useDebouncedValue(useSearchText(param), 200);
  const { after, reset, buttons } = usePaging();
  const [searched, setSearched] = useState(q);
  if (searched !== q) {
    setSearched(q);
    reset();
  }
  return { query: { q, limit: PAGE_SIZE, after }, buttons };
}
