import { Group, Paper, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Muted } from "../../components/text.tsx";

const HEIGHT = 60;

interface ChartProps {
  title: string;
  figure: string;
  colour: string;
  bars: Array<{ time: string; value: number }>;
  unit: string;
  /** How long ago the first bar is. */
  span: string;
}

export function Chart({ title, figure, colour, bars, unit, span }: ChartProps): ReactNode {
  const most = Math.max(0, ...bars.map(({ value }) => value));
  return (
    <Paper p="md">
      <Muted>{title}</Muted>
      <Text fz="1.6rem" fw={650} mb="xs">
        {figure}
      </Text>
      <svg
        viewBox={`0 0 ${bars.length * 10} ${HEIGHT}`}
        preserveAspectRatio="none"
        width="100%"
        height={HEIGHT}
        role="img"
        aria-label={`${title} over ${span}, at most ${most} ${unit}`}
      >
        {bars.map(({ time, value }, index) => {
          const height = value > 0 ? Math.max(3, (HEIGHT * value) / most) : 1;
          return (
            <rect
              key={time}
              x={index * 10 + 1}
              y={HEIGHT - height}
              width={8}
              height={height}
              fill={value > 0 ? colour : "var(--line)"}
            >
              <title>{`${new Date(time).toLocaleString()}: ${value.toLocaleString()} ${unit}`}</title>
            </rect>
          );
        })}
      </svg>
      <Group justify="space-between">
        <Muted size="xs">{span} ago</Muted>
        <Muted size="xs">now</Muted>
      </Group>
    </Paper>
  );
}
