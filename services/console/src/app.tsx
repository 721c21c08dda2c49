import { Center, Loader } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, isSignedOut, useApiQuery } from "./api/client.ts";
import { CurrentUserContext } from "./api/queries.ts";
import { ErrorAlert } from "./components/error-alert.tsx";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): ReactNode {
  const { data: me, error, refetch } = useApiQuery(["me"], () => api.me.$get());
  // A refetch briefly clears the error, which must not reset the sign-in form. Signing in reloads the page.
  const [showsSignIn, setShowsSignIn] = useState(false);
  if (!showsSignIn && isSignedOut(error)) setShowsSignIn(true);
  if (showsSignIn) return <SignIn />;
  if (!me)
    return (
      <Center component="main" h="100dvh">
        {error ? <ErrorAlert error={error} retry={refetch} /> : <Loader aria-label="Loading" role="status" />}
      </Center>
    );
  return (
    <CurrentUserContext value={me}>
      <Shell />
    </CurrentUserContext>
  );
}
