import { SegmentedControl, SimpleGrid } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { Loaded, Page, Section } from "../../components/page.tsx";
import { AttentionList } from "./attention.tsx";
import { Chart } from "./chart.tsx";
import { ConnectClient } from "./connect.tsx";
import { FirstSteps } from "./first-steps.tsx";

const HOURS: Record<string, number> = { "1 hour": 1, "24 hours": 24, "7 days": 168 };

export function Overview(): ReactNode {
  const [span, setSpan] = useState("24 hours");
  const summary = useApiQuery(["activity", "summary", span], () =>
    api.audit.summary.$get({ query: { hours: HOURS[span] } }),
  );
  const isAdmin = useHasScope("admin");
  return (
    <Page
      title="Overview"
      about={isAdmin ? "Everyone's tool calls." : "Your tool calls."}
      action={<SegmentedControl size="xs" data={Object.keys(HOURS)} value={span} onChange={setSpan} />}
    >
      {isAdmin && <FirstSteps />}
      <Loaded from={summary}>
        {(data) => (
          <SimpleGrid cols={{ base: 1, md: 3 }}>
            <Chart title="Calls" metric="calls" summary={data} span={span} />
            <Chart title="Errors" metric="errors" summary={data} span={span} />
            <Chart title="Latency, 95th percentile" metric="p95Ms" summary={data} span={span} />
          </SimpleGrid>
        )}
      </Loaded>
      <Section title="Needs attention">
        <AttentionList />
      </Section>
      <Section title="Connect a client">
        <ConnectClient />
      </Section>
    </Page>
  );
}
