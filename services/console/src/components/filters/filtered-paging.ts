import { useState } from "react";
import { usePaging } from "../pager.tsx";

/** Pages through a list, and goes back to the first page when the filters' key changes. */
export function useFilteredPaging(
  key: string,
  backLabel = "Newer",
  nextLabel = "Older",
): ReturnType<typeof usePaging> {
  const paging = usePaging(backLabel, nextLabel);
  const [pagedKey, setPagedKey] = useState(key);
  if (key !== pagedKey) {
    setPagedKey(key);
    paging.reset();
  }
  return paging;
}
