import "@mantine/dates/styles.css";
import { Validator } from "@cfworker/json-schema";
import { Text } from "@mantine/core";
import Form from "@rjsf/mantine";
import type { RJSFSchema, ValidatorType } from "@rjsf/utils";
import type { ReactNode } from "react";
import { type JsonObject, objectOf } from "../../api/json.ts";

const LONG_TEXT_NAME = /content|body|text|html|code|command|diff|script/i;

/** The tool validates its own arguments. This only tells the form which shape a value has, without `eval`. */
const validator: ValidatorType = {
  isValid(schema, value, { $defs, definitions }) {
    try {
      const whole = structuredClone({ $defs, definitions, ...objectOf(schema) });
      return new Validator(whole, "2020-12").validate(value).valid;
    } catch {
      return false;
    }
  },
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};

/** The library's default template would render parts of the schema, which a server wrote, as Markdown. */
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
  const widgets = Object.entries(objectOf(shape.properties)).flatMap(([key, property]) => {
    const { type, enum: choices } = objectOf(property);
    const isLongText = LONG_TEXT_NAME.test(key) && type === "string" && !choices;
    return isLongText ? [[key, { "ui:widget": "textarea" }]] : [];
  });
  return (
    <Form
      tagName="div"
      idPrefix={name}
      schema={shape as RJSFSchema}
      uiSchema={Object.fromEntries(widgets)}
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
