import { Button } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { DataTable } from "../../components/data-table.tsx";
import { Loaded } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { CoverageNote } from "./coverage-note.tsx";
import { USAGE_PAGE_SIZE, useOffset } from "./usage-paging.ts";

const FIRST_NAMES = 12;

export function UnusedTools({ days, search }: { days: string; search: string }): ReactNode {
  const { offset, buttons } = useOffset(`${days} ${search}`);
  const found = useApiQuery(["usage", "unused", days], () =>
    api.audit["unused-tools"].$get({ query: { days } }),
  );
  return (
    <Loaded from={found}>
      {({ coverage, servers, unlisted }) => {
        const rows = servers
          .map((server) => ({
            ...server,
            matching: server.unused.filter((tool) =>
              `${server.name}/${tool}`.toLowerCase().includes(search.toLowerCase()),
            ),
          }))
          .filter(({ matching }) => matching.length > 0);
        return (
          <>
            <CoverageNote coverage={coverage} />
            <DataTable
              items={rows.slice(offset, offset + USAGE_PAGE_SIZE)}
              empty={search ? "No unused tool has that name." : "No listed tool went unused in this period."}
              columns={{
                Server: ({ name }) => name,
                Unused: ({ unused, toolCount }) =>
                  `${unused.length.toLocaleString()} of ${toolCount.toLocaleString()}`,
                Tools: ({ matching }) => <Names names={matching} />,
              }}
            />
            {buttons(rows.length)}
            {unlisted.length > 0 && (
              <Muted>These are left out, since their tools are not known: {unlisted.join(", ")}.</Muted>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Names({ names }: { names: string[] }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <div>
      {(isWhole ? names : names.slice(0, FIRST_NAMES)).join(", ")}{" "}
      {names.length > FIRST_NAMES && (
        <Button variant="default" size="compact-xs" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : `Show ${(names.length - FIRST_NAMES).toLocaleString()} more`}
        </Button>
      )}
    </div>
  );
}
