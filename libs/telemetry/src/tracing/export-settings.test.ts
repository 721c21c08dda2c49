import { expect, test } from "vitest";
import { readExportSettings } from "./export-settings.ts";

const ON = { OTEL_EXPORTER_OTLP_ENDPOINT: "https://collector/base/" };

test.each([
  {},
  { OTEL_EXPORTER_OTLP_ENDPOINT: " ", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
  { ...ON, OTEL_SDK_DISABLED: "TRUE" },
  { ...ON, OTEL_TRACES_EXPORTER: "none" },
])("nothing is exported with %o", (env) => {
  expect(readExportSettings(env)).toBeUndefined();
});

test("a variable for traces comes before the general one, and only the general endpoint gains a path", () => {
  expect(readExportSettings(ON)?.url.href).toBe("https://collector/base/v1/traces");
  const settings = readExportSettings({
    ...ON,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://other:4318",
    OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/json",
  });
  expect([settings?.url.href, settings?.protocol]).toEqual(["http://other:4318/", "http/json"]);
});

test.each([
  ["OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", /PROTOCOL must be http\/protobuf or http\/json.*4318/],
  ["OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318", /ENDPOINT must be a URL/],
  ["OTEL_EXPORTER_OTLP_ENDPOINT", "https://a:hunter2@collector", /^(?!.*hunter2).*no user or password/],
  ["OTEL_EXPORTER_OTLP_TIMEOUT", "10s", /TIMEOUT must be a number/],
  ["OTEL_TRACES_EXPORTER", "zipkin", /must be otlp or none/],
])("%s=%s is refused", (name, value, message) => {
  expect(() => readExportSettings({ ...ON, [name]: value })).toThrow(message);
});
