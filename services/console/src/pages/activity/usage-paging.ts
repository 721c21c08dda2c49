import type { ReactNode } from "react";
import { useFilteredPaging } from "../../components/filters/filtered-paging.ts";

export const USAGE_PAGE_SIZE = 20;

/** Pages through rows whose number is known. */
export function useOffset(key: string): { offset: number; buttons(rowCount: number): ReactNode } {
  const paging = useFilteredPaging(key, "Previous", "Next");
  const offset = Number(paging.after ?? 0);
  const next = offset + USAGE_PAGE_SIZE;
  return { offset, buttons: (rowCount) => paging.buttons(next < rowCount ? String(next) : undefined) };
}
