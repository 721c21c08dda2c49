import { ActionIcon, Button, Fieldset, Group, Input as MantineInput, Stack, TextInput } from "@mantine/core";
import { Cross2Icon } from "@radix-ui/react-icons";
import { type ComponentType, createContext, type ReactNode, useContext } from "react";
import { newRow, type Row } from "./draft.ts";
import type { Field } from "./field.ts";
import type { FieldInputProps } from "./input-props.ts";
import { emptyDraftOf, MAX_DEPTH, pathOf } from "./to-json.ts";

const DepthContext = createContext(0);

type GroupProps = FieldInputProps & { Input: ComponentType<FieldInputProps> };

/** A list or an object. An optional one stays closed, and is left out, until it is added. */
export function GroupInput(props: GroupProps): ReactNode {
  const { field, path, label, isRequired, problems, onChange } = props;
  const depth = useContext(DepthContext);
  const draft = props.draft ?? (isRequired && depth < MAX_DEPTH ? emptyDraftOf(field) : undefined);
  const members = (
    <DepthContext value={depth + 1}>
      <Members {...props} draft={draft} />
      {problems.has(path) && <MantineInput.Error>{problems.get(path)}</MantineInput.Error>}
    </DepthContext>
  );
  if (label === undefined) return <Stack gap="xs">{members}</Stack>;
  const opened = field.type === "list" ? { type: "list" as const, items: [newRow()] } : emptyDraftOf(field);
  return (
    <Fieldset id={path} legend={isRequired ? `${label} *` : label} p="sm" miw={0}>
      <Stack gap="xs">
        {field.description && <MantineInput.Description>{field.description}</MantineInput.Description>}
        {members}
        {(!draft || !isRequired) && (
          <SmallButton onClick={() => onChange(draft ? undefined : opened)}>
            {draft ? `Leave out ${label}` : `Add ${label}`}
          </SmallButton>
        )}
      </Stack>
    </Fieldset>
  );
}

function Members(props: GroupProps): ReactNode {
  const { field, path, draft, problems, onChange, Input } = props;
  if (field.type === "list" && draft?.type === "list")
    return (
      <Rows
        {...props}
        rows={draft.items}
        inner={field.item}
        onRows={(items) => onChange({ ...draft, items })}
      />
    );
  if (field.type !== "object" || draft?.type !== "object") return null;
  return (
    <>
      {field.properties.map(({ name, isRequired, field: fieldOf }) => {
        const inner = fieldOf();
        return (
          <Input
            key={name}
            field={inner}
            path={pathOf(path, name)}
            label={labelOf(name, inner)}
            isRequired={isRequired}
            draft={draft.values.get(name)}
            problems={problems}
            onChange={(value) => onChange({ ...draft, values: new Map(draft.values).set(name, value) })}
          />
        );
      })}
      {field.other && (
        <Rows
          {...props}
          hasNames
          path={`${path}+`}
          rows={draft.others}
          inner={field.other}
          onRows={(others) => onChange({ ...draft, others })}
        />
      )}
    </>
  );
}

interface RowsProps extends GroupProps {
  rows: Row[];
  hasNames?: boolean;
  inner(): Field;
  onRows(rows: Row[]): void;
}

function Rows({ rows, hasNames, inner, path, problems, onRows, Input }: RowsProps): ReactNode {
  const noun = hasNames ? "Entry" : "Item";
  return (
    <>
      {rows.map((row, index) => {
        const at = pathOf(path, index);
        return (
          <Group key={row.id} gap="xs" align="flex-start" wrap="nowrap">
            <Stack gap={4} flex={1} miw={0}>
              {hasNames && (
                <TextInput
                  id={pathOf(at, "name")}
                  label={`Name ${index + 1}`}
                  value={row.name}
                  error={problems.get(pathOf(at, "name"))}
                  onChange={({ target }) => onRows(rows.with(index, { ...row, name: target.value }))}
                />
              )}
              <Input
                field={inner()}
                path={at}
                label={`${hasNames ? "Value" : noun} ${index + 1}`}
                isRequired
                draft={row.draft}
                problems={problems}
                onChange={(draft) => onRows(rows.with(index, { ...row, draft }))}
              />
            </Stack>
            <ActionIcon
              variant="default"
              mt={28}
              aria-label={`Remove ${noun.toLowerCase()} ${index + 1}`}
              onClick={() => onRows(rows.toSpliced(index, 1))}
            >
              <Cross2Icon />
            </ActionIcon>
          </Group>
        );
      })}
      <SmallButton data-repeats onClick={() => onRows([...rows, newRow()])}>
        Add an {noun.toLowerCase()}
      </SmallButton>
    </>
  );
}

function SmallButton(props: { onClick(): void; children: ReactNode }): ReactNode {
  return <Button variant="default" size="compact-xs" w="fit-content" maw="100%" {...props} />;
}

/** A generated title such as "New Text" for `new_text` says no more than the name does. */
function labelOf(name: string, { title }: Field): string {
  const letters = (text: string): string => text.replace(/[\s_-]/g, "").toLowerCase();
  return !title || letters(title) === letters(name) ? name : `${title} (${name})`;
}
