import { Text } from "@mantine/core";
import { Fragment, type ReactNode } from "react";

const GRID = {
  display: "grid",
  gridTemplateColumns: "auto minmax(0, 1fr)",
  gap: "0.35rem 1.25rem",
  margin: 0,
};

/** Values by their labels. An empty one is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(of).filter(([, value]) => value);
  return (
    <dl style={GRID}>
      {given.map(([label, value]) => (
        <Fragment key={label}>
          <Text component="dt" size="sm" c="dimmed">
            {label}
          </Text>
          <Text component="dd" size="sm" style={{ overflowWrap: "anywhere" }}>
            {value}
          </Text>
        </Fragment>
      ))}
    </dl>
  );
}
