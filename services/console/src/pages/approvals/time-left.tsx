import { Text } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";

const URGENT_SECONDS = 60;

/** Counts down to the time at which an approval expires. */
export function TimeLeft({ until }: { until: string }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.floor((Date.parse(until) - now) / 1000));
  return (
    <Text size="sm" flex="none" c={seconds < URGENT_SECONDS ? "var(--bad)" : "dimmed"}>
      <time dateTime={until} title={`It expires at ${new Date(until).toLocaleString()}.`}>
        {spanOf(seconds)} left
      </time>
    </Text>
  );
}

function spanOf(seconds: number): string {
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}
