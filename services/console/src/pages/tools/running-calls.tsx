import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useStore } from "../../api/store.ts";
import { pathWith } from "../../api/url-state.ts";
import { runningNames, runs } from "./runs.ts";

/** Leads back, from any page, to a call that is still running. One with a question comes first. */
export function RunningCalls(): ReactNode {
  const all = useStore(runs);
  const names = runningNames(all);
  const asking = names.find((name) => all.get(name)?.questions.length);
  return (
    names.length > 0 && (
      <Button
        component={Link}
        href={pathWith("/tools", { tool: asking ?? names[0] })}
        variant="light"
        size="xs"
        px="xs"
        flex="none"
      >
        {asking ? "A question" : `${names.length} running`}
      </Button>
    )
  );
}
