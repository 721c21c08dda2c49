import { Button, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useId } from "react";
import { useHasScope, useServers } from "../../api/queries.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { TimeFilter } from "./time-filter.tsx";
import "./filters.css";

const NAMES = ["user", "client", "server", "tool", "action", "outcome", "time", "since", "until"] as const;
const TYPING_MS = 250;

export type Filters = Partial<Record<(typeof NAMES)[number], string>>;

/** The filters in the URL, once the typing has paused. `key` changes whenever they do. */
export function useFilters(): { filters: Filters; key: string; isFiltered: boolean } {
  const [params] = useUrlParams();
  const typed = Object.fromEntries(NAMES.map((name) => [name, params[name]?.trim() || undefined]));
  const [key] = useDebouncedValue(JSON.stringify(typed), TYPING_MS);
  return { filters: JSON.parse(key), key, isFiltered: key !== "{}" };
}

/** The filters that Activity and Jobs share, with a page's own as `children`. They are kept in the URL. */
export function FilterBar({ children }: { children: ReactNode }): ReactNode {
  const [params, change] = useUrlParams();
  const servers = useServers().data?.servers.map(({ name }) => name);
  const isAdmin = useHasScope("admin");
  return (
    <search className="filters">
      {(isAdmin || params.user) && <TextFilter name="user" label="Person" />}
      <TextFilter name="client" label="Client" />
      <TextFilter name="server" label="Server" suggestions={servers} />
      <TextFilter name="tool" label="Tool" />
      {children}
      <TimeFilter />
      {NAMES.some((name) => params[name]) && (
        <Button
          variant="default"
          px="xs"
          onClick={() => change(Object.fromEntries(NAMES.map((name) => [name, undefined])))}
        >
          Clear filters
        </Button>
      )}
    </search>
  );
}

interface TextFilterProps {
  name: keyof Filters;
  label: string;
  suggestions?: string[];
}

export function TextFilter({ name, label, suggestions }: TextFilterProps): ReactNode {
  const [params, change] = useUrlParams();
  const listId = useId();
  return (
    <div>
      <TextInput
        label={label}
        placeholder="Any"
        autoCapitalize="none"
        spellCheck={false}
        list={suggestions && listId}
        value={params[name] ?? ""}
        onChange={({ target }) => change({ [name]: target.value })}
      />
      <datalist id={listId}>
        {suggestions?.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </div>
  );
}
