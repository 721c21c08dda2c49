import { Center, Loader } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, isSignedOut, useRead } from "./api.ts";
import { Problem } from "./parts/problem.tsx";
import { MeContext } from "./reads.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): ReactNode {
  const { data: me, error, refetch } = useRead(["me"], () => api.me.$get());
  // Reading again clears the error for a moment, which must not clear the form. Signing in loads the page anew.
  const [isOut, setOut] = useState(false);
  if (!isOut && isSignedOut(error)) setOut(true);
  if (isOut) return <SignIn />;
  if (!me)
    return (
      <Center component="main" h="100dvh">
        {error ? <Problem error={error} retry={refetch} /> : <Loader aria-label="Loading" role="status" />}
      </Center>
    );
  return (
    <MeContext value={me}>
      <Shell />
    </MeContext>
  );
}
