import type { ServerStatus } from "@toolyard/gateway";
import type { SignInStatus } from "@toolyard/gateway/features/server-sign-in/status.ts";
import type { ReactNode } from "react";
import { api, bodyOf, nameParam, useApiQuery } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { SecretInput } from "../../components/secret-input.tsx";
import { Muted } from "../../components/text.tsx";

const route = api.servers[":name"]["sign-in"];

export interface ServerProps {
  server: ServerStatus;
  signIn?: SignInStatus;
}

/** The caller's sign-ins, by server. */
export function useSignIns(): Map<string, SignInStatus> {
  const { data } = useApiQuery(["servers", "sign-ins"], () => api["sign-ins"].$get({ query: {} }));
  return new Map(data?.signIns.map((signIn) => [signIn.server, signIn]));
}

export function needsSignIn(signIn: SignInStatus | undefined): boolean {
  return signIn !== undefined && signIn.state !== "signed in" && signIn.state !== "signed out";
}

/** The buttons with which a person gives a server their sign-in or their secrets, or signs out. */
export function CredentialActions({
  server: { name, error, missingSecrets },
  signIn,
}: ServerProps): ReactNode {
  const maySignIn = useHasScope("admin") || signIn?.grant === "user";
  // A server that refuses a key may take a sign-in without saying so.
  const mayTrySignIn = maySignIn && signIn?.state === "signed out" && error?.includes("HTTP 401");
  async function startSignIn(): Promise<void> {
    location.assign((await bodyOf(route.$post({ ...nameParam(name), json: {} }))).url);
  }
  return (
    <>
      {missingSecrets && (
        <DialogButton isSmall label="Set up" title={`Set up ${name}`}>
          <Form submit={setSecrets} submitLabel="Save">
            <Muted>Only calls that are made as you use what you enter, and it is never shown again.</Muted>
            {missingSecrets.map((secret) => (
              <SecretInput key={secret} name={secret} label={`Your ${secret}`} data-autofocus />
            ))}
          </Form>
        </DialogButton>
      )}
      {needsSignIn(signIn) &&
        (maySignIn ? (
          <ActionButton label="Sign in" action={startSignIn} />
        ) : (
          <Muted>An admin signs in to it for everyone.</Muted>
        ))}
      {mayTrySignIn && <ActionButton label="Try a sign-in" action={startSignIn} />}
      {maySignIn && signIn?.issuer && (
        <ActionButton
          label="Sign out"
          warning={signIn.grant === "shared" && `This signs the whole team out of "${name}".`}
          action={() => route.$delete({ ...nameParam(name), query: {} })}
        />
      )}
    </>
  );
}

async function setSecrets(values: FormValues): Promise<void> {
  for (const [name, value = ""] of Object.entries(values))
    await api.secrets[":name"].$put({ ...nameParam(name), json: { value } });
}
