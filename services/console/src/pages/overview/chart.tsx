import { Group, Paper, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { api, BodyOf } from "../../api/client.ts";
import { Bars } from "../../components/bars.tsx";
import { Muted } from "../../components/text.tsx";

const HEIGHT = 60;
const METRICS = {
  calls: { unit: "calls", colour: "var(--good)" },
  errors: { unit: "errors", colour: "var(--bad)" },
  p95Ms: { unit: "ms", colour: "var(--mantine-color-indigo-4)" },
};

interface ChartProps {
  title: string;
  metric: keyof typeof METRICS;
  summary: BodyOf<ReturnType<typeof api.audit.summary.$get>>;
  /** How long ago the first bar is. */
  span: string;
}

export function Chart({ title, metric, summary: { total, periods }, span }: ChartProps): ReactNode {
  const { unit, colour } = METRICS[metric];
  const values = periods.map((period) => period[metric]);
  const latency = total.calls ? `${total.p95Ms.toLocaleString()} ms` : "–";
  return (
    <Paper p="md">
      <Muted>{title}</Muted>
      <Text fz="1.6rem" fw={650} mb="xs">
        {metric === "p95Ms" ? latency : total[metric].toLocaleString()}
      </Text>
      <Bars
        values={values}
        height={HEIGHT}
        colour={colour}
        label={`${title} over ${span}, at most ${Math.max(0, ...values)} ${unit}`}
        titles={periods.map(
          ({ time, [metric]: value }) =>
            `${new Date(time).toLocaleString()}: ${value.toLocaleString()} ${unit}`,
        )}
      />
      <Group justify="space-between">
        <Muted size="xs">{span} ago</Muted>
        <Muted size="xs">now</Muted>
      </Group>
    </Paper>
  );
}
