import { NativeSelect, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useUrlParams } from "../../api/url-state.ts";
import { localTimeOf, TIME_SPANS } from "./time-range.ts";

const CUSTOM = "custom";
const CHOICES = [
  { value: "", label: "Any time" },
  ...Object.entries(TIME_SPANS).map(([value, { label }]) => ({ value, label })),
  { value: CUSTOM, label: "Between…" },
];

/** A named span of time, or two times in the browser's zone. */
export function TimeFilter(): ReactNode {
  const [params, change] = useUrlParams();
  const time = params.time ?? (params.since || params.until ? CUSTOM : "");
  return (
    <>
      <NativeSelect
        label="Time"
        data={CHOICES}
        value={time}
        onChange={({ target }) => change({ time: target.value, since: undefined, until: undefined })}
      />
      {time === CUSTOM &&
        Object.entries({ since: "From", until: "Until" }).map(([name, label]) => (
          <TextInput
            key={name}
            className="filter-wide"
            type="datetime-local"
            label={label}
            max="9999-12-30T23:59"
            value={localTimeOf(params[name])}
            onChange={({ target: { value } }) =>
              change({ time, [name]: value && new Date(value).toISOString() })
            }
          />
        ))}
    </>
  );
}
