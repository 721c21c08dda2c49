import { Paper, Text } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { type CurrentUser, CurrentUserContext } from "../api/queries.ts";

export type Scope = CurrentUser["scopes"][number];

const WAYS_ON: Record<Scope, string> = {
  call: "Sign in with a token that has it, such as one that was made for an AI client.",
  approve:
    "You get that scope by signing in with an invitation link or your team's account. Ask an admin for a link, or for a token with the call and approve scopes.",
  admin:
    "Only admins have it. Ask one, or sign in with an admin's token, such as the one that toolyard serve printed.",
};

/** Says why the token that signed this browser in cannot do something, and which one can. */
export function ScopeNeeded({ scope, task }: { scope: Scope; task: string }): ReactNode {
  const { scopes } = useContext(CurrentUserContext);
  return (
    <Paper p="md">
      <Text size="sm">
        {task} needs the <b>{scope}</b> scope, and you signed in with a token that has only{" "}
        {scopes.join(" and ")}. {WAYS_ON[scope]}
      </Text>
    </Paper>
  );
}
