import { TextInput } from "@mantine/core";
import { MagnifyingGlassIcon } from "@radix-ui/react-icons";
import type { ReactNode } from "react";
import { useUrlParams } from "../api/url-state.ts";

/** A search whose text is kept in the page's URL, under `param`. */
export function SearchBox({ label, param = "q" }: { label: string; param?: string }): ReactNode {
  const [params, setParams] = useUrlParams();
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      leftSection={<MagnifyingGlassIcon />}
      value={params[param] ?? ""}
      onChange={({ target }) => setParams({ [param]: target.value })}
    />
  );
}

export function useSearchText(param = "q"): string {
  return useUrlParams()[0][param]?.trim() ?? "";
}
