import { Button, Group, NativeSelect, Stack, Textarea, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { stringOf } from "../api/json.ts";
import type { Draft } from "./draft.ts";
import type { Field } from "./field.ts";
import { GroupInput } from "./group-input.tsx";
import type { FieldInputProps } from "./input-props.ts";

const FORMAT_EXAMPLES = new Map([
  ["date-time", "2026-03-01T10:30:00+02:00"],
  ["date", "2026-03-01"],
  ["time", "10:30:00Z"],
]);
const MONOSPACE = { input: { fontFamily: "var(--mantine-font-family-monospace)" } };

/** The control for one field. It hands back the text as it is, and converts nothing. */
export function FieldInput(props: FieldInputProps): ReactNode {
  const { field, draft } = props;
  const isGroup = (field.type === "list" || field.type === "object") && draft?.type !== "json";
  return (
    <Stack gap={2}>
      {isGroup ? <GroupInput {...props} Input={FieldInput} /> : <SingleInput {...props} />}
      {props.label !== undefined && <SpecialValues {...props} />}
    </Stack>
  );
}

function SingleInput({
  field,
  path,
  label,
  isRequired,
  draft,
  problems,
  onChange,
}: FieldInputProps): ReactNode {
  const text = draft && "text" in draft ? draft.text : "";
  const common = {
    id: path,
    label: label ?? "Arguments",
    description: label === undefined ? undefined : field.description,
    withAsterisk: isRequired && label !== undefined,
    "aria-required": isRequired,
    error: problems.get(path),
    value: text,
  };
  const typing = (type: "text" | "json") => ({
    spellCheck: false,
    autoCapitalize: "off",
    autoComplete: "off",
    placeholder: placeholderOf(field, type),
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(target.value ? { type, text: target.value } : undefined),
  });
  if (field.type === "choice" && (!text || field.choices.some(({ json }) => json === text))) {
    const choices = new Map(field.choices.map(({ json, label: name }) => [json, name]));
    return (
      <NativeSelect
        {...common}
        data={[
          { value: "", label: placeholderOf(field, "text") || "Not set" },
          ...[...choices].map(([value, name]) => ({ value, label: name })),
        ]}
        onChange={({ target }) => onChange(target.value ? { type: "json", text: target.value } : undefined)}
      />
    );
  }
  const isJson = field.type === "json" || draft?.type === "json";
  if (!isJson && field.type !== "text") return <TextInput {...common} {...typing("text")} />;
  return (
    <Textarea
      {...common}
      {...typing(isJson ? "json" : "text")}
      autosize
      maxRows={12}
      styles={isJson ? MONOSPACE : undefined}
      rightSection={isJson && <span className="hint">JSON</span>}
      rightSectionWidth={isJson ? 48 : undefined}
    />
  );
}

/** An empty field is left out, so an empty text and null each need a button. */
function SpecialValues({ field, label, draft, onChange }: FieldInputProps): ReactNode {
  const offers: Array<[string, Draft | undefined]> = [];
  if (!draft && field.type === "text") offers.push(["Send it empty", { type: "json", text: '""' }]);
  if (!draft && field.isNullable) offers.push(["Send null", { type: "json", text: "null" }]);
  if (draft?.type === "json" && field.type !== "json" && field.type !== "choice")
    offers.push(["Clear", undefined]);
  return (
    offers.length > 0 && (
      <Group gap={4} justify="flex-end">
        {offers.map(([name, value]) => (
          <Button
            key={name}
            variant="subtle"
            size="compact-xs"
            aria-description={label}
            onClick={() => onChange(value)}
          >
            {name}
          </Button>
        ))}
      </Group>
    )
  );
}

/** A default is the server's to apply, so it is shown and not sent. */
function placeholderOf({ schema }: Field, type: "text" | "json"): string {
  const { default: value, format } = schema;
  if (value !== undefined && value !== null) return `Default: ${stringOf(value) || JSON.stringify(value)}`;
  if (type === "json")
    return schema.type === "object" ? '{ "name": "value" }' : '"text", 12, true, [ … ] or { … }';
  return FORMAT_EXAMPLES.get(stringOf(format)) ?? "";
}
