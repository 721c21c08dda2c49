import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { SearchBox } from "../../components/search-box.tsx";
import { NewToken } from "./new-token.tsx";
import { useSearchedPages } from "./searched-pages.ts";
import { TokenTable } from "./token-table.tsx";

export function Tokens(): ReactNode {
  const { query, buttons } = useSearchedPages("token");
  const page = useApiQuery(["people", "tokens", query], () => api.tokens.$get({ query }), {
    keepsPrevious: true,
  });
  const empty = query.q
    ? "No token matches that."
    : "There are none yet. An AI client appears here once it is let in.";
  return (
    <Section
      title="Tokens and connected clients"
      action={
        <DialogButton isSmall label="New token">
          <NewToken />
        </DialogButton>
      }
    >
      <SearchBox param="token" label="Search by label or owner" />
      <Loaded from={page}>{({ tokens }) => <TokenTable tokens={tokens} empty={empty} showsOwners />}</Loaded>
      {buttons(page.data?.next)}
    </Section>
  );
}
