import { Button, Center, Divider, Group, Paper, PasswordInput, Stack, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { BASE } from "./api/client.ts";
import { Form, type FormValues } from "./components/form.tsx";
import logo from "./logo.svg";

const HAS_PROVIDER = document.querySelector("meta[name=identity-provider]") !== null;

/** The token goes to the gateway once, and the browser gets a cookie that no script can read. */
async function signIn({ token = "" }: FormValues): Promise<void> {
  const { status } = await fetch(`${BASE}/sign-in`, {
    method: "POST",
    body: new URLSearchParams({ token, next: "/healthz" }),
  });
  if (status === 401) throw new Error("That token is not valid.");
  if (status === 403) throw new Error("Open the console at the gateway's public URL, and sign in there.");
  if (status !== 200) throw new Error(`The gateway answered HTTP ${status}.`);
  // Reloading clears whatever was fetched as the previous user.
  location.reload();
}

export function SignIn(): ReactNode {
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper p="xl" w="24rem">
        <Stack>
          <Group gap="sm">
            <img src={logo} alt="" width={32} />
            <Title>Sign in to Toolyard</Title>
          </Group>
          {HAS_PROVIDER && (
            <>
              <Button
                component="a"
                href={`${BASE}/sign-in/provider?${new URLSearchParams({ next: `/${location.hash}` })}`}
              >
                Sign in with your team's account
              </Button>
              <Divider label="or" />
            </>
          )}
          <Form submit={signIn} submitLabel="Sign in">
            <PasswordInput
              name="token"
              label="Token"
              description="Your own, or the admin token that toolyard serve printed."
              autoComplete="off"
              required
              withAsterisk={false}
            />
          </Form>
        </Stack>
      </Paper>
    </Center>
  );
}
