import type { ReactNode } from "react";
import { api, type BodyOf } from "../../api/client.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Timestamp } from "../../components/text.tsx";

type Token = BodyOf<ReturnType<typeof api.tokens.$get>>["tokens"][number];

const OWNER_COLUMNS = {
  Kind: ({ client }: Token): string => (client ? "connected client" : "token"),
  Owner: ({ user, service }: Token): ReactNode => (service === undefined ? user : `the service ${service}`),
};

export function TokenTable(props: { tokens: Token[]; empty: ReactNode; showsOwners?: boolean }): ReactNode {
  return (
    <DataTable<Token>
      items={props.tokens}
      empty={props.empty}
      columns={{
        Label: ({ id, label = id }) => <b>{label}</b>,
        ...(props.showsOwners && OWNER_COLUMNS),
        Scopes: ({ scopes }) => scopes.join(", "),
        Profile: ({ profile }) => profile,
        Expires: ({ expiresAt, client }) =>
          expiresAt ? (
            <>
              {client && "if unused, "}
              <Timestamp at={expiresAt} />
            </>
          ) : (
            "never"
          ),
        "Last used": ({ lastUsedAt }) => lastUsedAt && <Timestamp at={lastUsedAt} />,
      }}
      actions={({ id, label }) => (
        <ActionButton
          label="Revoke"
          warning={`${label ? `"${label}"` : "This token"} stops working at once. A browser that signed in with it is signed out.`}
          action={() => api.tokens[":id"].$delete({ param: { id } })}
        />
      )}
    />
  );
}
