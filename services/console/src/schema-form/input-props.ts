import type { Draft } from "./draft.ts";
import type { Field } from "./field.ts";
import type { Problems } from "./to-json.ts";

export interface FieldInputProps {
  field: Field;
  /** Also the element's id. */
  path: string;
  /** Absent for the whole form. */
  label?: string;
  isRequired: boolean;
  draft: Draft | undefined;
  problems: Problems;
  onChange(draft: Draft | undefined): void;
}
