import type { ReactNode } from "react";
import { useServers } from "../../api/queries.ts";
import { DataTable } from "../../components/data-table.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { SearchedList } from "../../components/searched-list.tsx";
import { Status } from "../../components/text.tsx";
import { CredentialActions, needsSignIn, useSignIns } from "../servers/credentials.tsx";

/** The servers that wait for the caller's sign-in or secret, and then those that they are signed in to. */
export function ServerCredentials(): ReactNode {
  const signIns = useSignIns();
  return (
    <Section title="What servers need from you" about="These servers use your own sign-in or key.">
      <Loaded from={useServers()}>
        {({ servers }) => {
          const waiting = servers.filter(
            ({ name, missingSecrets }) => missingSecrets || needsSignIn(signIns.get(name)),
          );
          const signedIn = servers.filter((server) => {
            const { state, grant } = signIns.get(server.name) ?? {};
            return state === "signed in" && grant === "user" && !waiting.includes(server);
          });
          return (
            <SearchedList
              label="Search by name"
              items={[...waiting, ...signedIn]}
              textsOf={({ name }) => [name]}
            >
              {(shown) => (
                <DataTable
                  items={shown}
                  empty="No server needs anything from you."
                  columns={{
                    Server: ({ name }) => <b>{name}</b>,
                    State: ({ name, state, missingSecrets }) => (
                      <Status of={missingSecrets ? state : (signIns.get(name)?.state ?? state)} />
                    ),
                    Needs: ({ name, missingSecrets }) =>
                      missingSecrets?.join(", ") ?? (needsSignIn(signIns.get(name)) && "a sign-in"),
                  }}
                  actions={(server) => (
                    <CredentialActions server={server} signIn={signIns.get(server.name)} />
                  )}
                />
              )}
            </SearchedList>
          );
        }}
      </Loaded>
    </Section>
  );
}
