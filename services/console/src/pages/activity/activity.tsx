import { Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { useHasScope } from "../../api/queries.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { Page } from "../../components/page.tsx";
import { ExportButton, Log } from "./log.tsx";
import { Usage } from "./usage.tsx";

export function Activity(): ReactNode {
  const [params, change] = useUrlParams();
  if (!useHasScope("admin")) {
    return (
      <Page title="Activity" about="What you have done, newest first." action={<ExportButton />}>
        <Log />
      </Page>
    );
  }
  const view = params.view === "usage" ? "usage" : "log";
  return (
    <Page
      title="Activity"
      about="Who did what, and which tools are used."
      action={view === "log" && <ExportButton />}
    >
      <Tabs
        value={view}
        keepMounted={false}
        onChange={(to) => change({ view: to === "usage" ? to : undefined })}
      >
        <Tabs.List mb="md">
          <Tabs.Tab value="log">Log</Tabs.Tab>
          <Tabs.Tab value="usage">Usage</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="log">
          <Log />
        </Tabs.Panel>
        <Tabs.Panel value="usage">
          <Usage />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}
