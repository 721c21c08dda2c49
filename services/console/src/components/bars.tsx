import type { ReactNode } from "react";

interface BarsProps {
  values: number[];
  height: number;
  colour: string;
  label: string;
  /** What each bar says when it is pointed at. */
  titles?: string[];
}

/** A bar chart that is as wide as its parent. */
export function Bars({ values, height, colour, label, titles }: BarsProps): ReactNode {
  const most = Math.max(0, ...values);
  const bars = values.map((value, index) => ({
    x: index * 10 + 1,
    size: value > 0 ? Math.max(3, (height * value) / most) : 1,
    fill: value > 0 ? colour : "var(--line)",
    title: titles?.[index],
  }));
  return (
    <svg
      viewBox={`0 0 ${values.length * 10} ${height}`}
      preserveAspectRatio="none"
      width="100%"
      height={height}
      role="img"
      aria-label={label}
    >
      {bars.map(({ x, size, fill, title }) => (
        <rect key={x} x={x} y={height - size} width={8} height={size} fill={fill}>
          {title && <title>{title}</title>}
        </rect>
      ))}
    </svg>
  );
}
