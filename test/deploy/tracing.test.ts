import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { render } from "./helm.mjs";
import { succeed } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

/** Each of Toolyard's pods' `OTEL_*` variables. */
async function tracingOf(tracing) {
  const objects = await render({ node: { enabled: true }, tracing });
  return objects
    .filter((object) => object?.kind === "Deployment")
    .map(({ spec }) => spec.template.spec.containers[0].env.filter(({ name }) => name.startsWith("OTEL_")))
    .map((env) => Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom])));
}

test("the chart gives every service the collector, with its credentials from a Secret", async () => {
  const endpoint = "http://collector.monitoring.svc:4318";
  const expected = {
    OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_HEADERS: { secretKeyRef: { name: "collector", key: "headers" } },
    OTEL_TRACES_SAMPLER: "parentbased_traceidratio",
    OTEL_TRACES_SAMPLER_ARG: "0",
    OTEL_RESOURCE_ATTRIBUTES: "k8s.namespace.name=default,team=a%2C%20b",
  };
  const values = {
    endpoint,
    headersSecret: "collector",
    sampleRatio: 0,
    resourceAttributes: { team: "a, b" },
  };

  expect(await tracingOf(values)).toEqual([expected, expected, expected]);
  expect(await tracingOf({})).toEqual([{}, {}, {}]);
  await expect(tracingOf({ endpoint: "https://user:password@collector" })).rejects.toThrow(/endpoint/);
});

test("Compose's tracing profile adds a viewer on loopback, which every service can reach", async () => {
  const at = scratch();
  for (const path of ["docker-compose.yml", "deploy"])
    cpSync(`${ROOT}/${path}`, at(path), { recursive: true });
  const options = { cwd: at(""), env: { PATH: process.env.PATH, COMPOSE: tool("docker-compose") } };
  const servicesWith = async (...args) =>
    parse(await succeed(at("deploy/compose"), [...args, "config"], options)).services;

  const usual = await servicesWith();
  expect([usual.jaeger, usual.gateway.environment.OTEL_EXPORTER_OTLP_ENDPOINT]).toEqual([undefined, ""]);

  const { jaeger, gateway, worker, node } = await servicesWith("--profile", "tracing", "--profile", "node");
  expect(jaeger.ports).toMatchObject([{ host_ip: "127.0.0.1", target: 16686 }]);
  for (const { environment, networks } of [gateway, worker, node]) {
    expect(environment.OTEL_EXPORTER_OTLP_ENDPOINT).toBe("http://jaeger:4318");
    expect(Object.keys(networks).some((name) => name in jaeger.networks)).toBe(true);
  }
});
