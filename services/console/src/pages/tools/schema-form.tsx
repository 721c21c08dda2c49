import "@mantine/dates/styles.css";
import { Validator } from "@cfworker/json-schema";
import { Text } from "@mantine/core";
import Form from "@rjsf/mantine";
import type { RJSFSchema, ValidatorType } from "@rjsf/utils";
import type { ReactNode } from "react";
import { type JsonObject, objectOf } from "../../json.ts";

/** The tool judges its arguments. This only tells a form which of several shapes a value has, with no `eval`. */
const validator: ValidatorType = {
  isValid(schema, value, { $defs, definitions }) {
    try {
      return new Validator(structuredClone({ $defs, definitions, ...objectOf(schema) }), "2020-12").validate(
        value,
      ).valid;
    } catch {
      return false;
    }
  },
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};

/** The library's own renders parts of the schema, which a server wrote, as Markdown. */
const templates = {
  UnsupportedFieldTemplate: (): ReactNode => <Text size="sm">No field fits this. Give it as JSON.</Text>,
};

export interface SchemaFormProps {
  schema: JsonObject;
  value: JsonObject;
  /** Keeps two forms' ids apart. */
  name: string;
  onChange(value: JsonObject): void;
}

export default function SchemaForm({ schema, value, name, onChange }: SchemaFormProps): ReactNode {
  const { title: _title, description: _description, ...shape } = schema;
  const isLong = (key: string): boolean =>
    /content|body|text|html|code|command|diff|script/i.test(key) &&
    objectOf(objectOf(shape.properties)[key]).type === "string";
  const long = Object.keys(objectOf(shape.properties)).filter(
    (key) => isLong(key) && !objectOf(objectOf(shape.properties)[key]).enum,
  );
  return (
    <Form
      tagName="div"
      idPrefix={name}
      schema={shape as RJSFSchema}
      uiSchema={Object.fromEntries(long.map((key) => [key, { "ui:widget": "textarea" }]))}
      formData={value}
      validator={validator}
      templates={templates}
      experimental_defaultFormStateBehavior={{
        emptyObjectFields: "skipEmptyDefaults",
        arrayMinItems: { populate: "never" },
      }}
      onChange={({ formData }) => onChange(objectOf(formData))}
    >
      <span hidden />
    </Form>
  );
}
