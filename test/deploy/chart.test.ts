import { expect, test } from "vitest";
import { apiClient } from "../support/api-client.mjs";
import { workerKeyOf } from "../support/cluster.mjs";
import { run } from "../support/processes.mjs";
import { fixture } from "../support/servers.mjs";
import { startControlPlane } from "./control-plane.mjs";
import { CHART, render, valuesFile } from "./helm.mjs";
import {
  createLocalRuntime,
  retryingCaller,
  succeed,
  workerRights,
  writeConfigMap,
} from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

const NAMESPACE = "/api/v1/namespaces/team";

const VALUES = {
  servers: {
    plain: fixture("plain", { env: { KEY: "${PLAIN_KEY}" } }),
    kept: fixture("plain", { pool: "files", env: { FOLDER: "${TOOLYARD_WORKSPACE}" } }),
  },
  gateway: { replicas: 1 },
  worker: { autoscaling: { enabled: true, minReplicas: 1 } },
  pools: {
    default: { envFrom: [{ secretRef: { name: "servers" } }] },
    files: { persistence: { enabled: true } },
  },
  node: { enabled: true, args: ["--shell-allow", "echo *"] },
  ingress: { enabled: true, host: "tools.example.com", tlsSecret: "tls" },
  networkPolicy: { clients: [{ namespaceSelector: {} }] },
  serviceMonitor: { enabled: true, labels: { release: "prometheus" } },
};

const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const SERVICE_MONITORS = {
  metadata: { name: "servicemonitors.monitoring.coreos.com" },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { plural: "servicemonitors", kind: "ServiceMonitor" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  },
};

/** Does a kubelet's part for a pod that the cluster has admitted. */
async function runPod(kube, runtime, { metadata, spec }) {
  const [{ name: component, command = [], args, env, envFrom = [], volumeMounts, ports, ...probes }] =
    spec.containers;
  const variables = {};
  const expand = (text) => text.replace(/\$\((\w+)\)/g, (_reference, name) => variables[name]);
  for (const { secretRef } of envFrom) Object.assign(variables, await secretOf(kube, secretRef.name));
  for (const { name, value = "", valueFrom } of env) {
    const { name: secret, key, optional } = valueFrom?.secretKeyRef ?? {};
    const found = secret ? (await secretOf(kube, secret))[key] : expand(value);
    if (found === undefined) expect(optional, key).toBe(true);
    else variables[name] = found;
  }
  const mounts = {};
  let sync = async () => {};
  for (const { name, mountPath } of volumeMounts) {
    const { configMap } = spec.volumes.find((volume) => volume.name === name);
    mounts[mountPath] = runtime.at(`${metadata.name}-${name}`);
    if (configMap)
      sync = async () =>
        writeConfigMap(
          mounts[mountPath],
          (await kube(`${NAMESPACE}/configmaps/${configMap.name}`)).body.data,
        );
  }
  await sync();
  const host = { gateway: "yard-toolyard", redis: "yard-toolyard-redis" }[component];
  const running = await runtime.launch({
    name: metadata.name,
    host,
    command: [...command, ...args].map(expand),
    env: variables,
    mounts,
  });
  for (const { httpGet, exec } of [probes.startupProbe ?? {}, probes.livenessProbe, probes.readinessProbe]) {
    if (exec) await running.passes(exec.command);
    if (httpGet)
      await running.answers(ports.find(({ name }) => name === httpGet.port).containerPort, httpGet.path);
  }
  return Object.assign(running, { sync });
}

async function secretOf(kube, name) {
  const { data } = (await kube(`${NAMESPACE}/secrets/${name}`)).body;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
}

test("the chart installs, upgrades and rolls back under restricted, and its pods serve real calls", async () => {
  const { kube, kubeconfig } = await startControlPlane();
  const helm = (...args) =>
    succeed(tool("helm"), [...args, "--namespace", "team", "--kubeconfig", kubeconfig]);
  await kube("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", SERVICE_MONITORS);
  await kube("/api/v1/namespaces", {
    metadata: { name: "team", labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
  });
  await kube(`${NAMESPACE}/secrets`, {
    metadata: { name: "servers" },
    stringData: { PLAIN_KEY: "the server's own" },
  });
  const lax = { metadata: { name: "lax" }, spec: { containers: [{ name: "lax", image: "lax" }] } };
  await expect
    .poll(async () => (await kube(`${NAMESPACE}/pods`, lax)).body.message)
    .toContain('violates PodSecurity "restricted');

  expect(await helm("install", "yard", CHART, ...valuesFile(VALUES))).toContain(
    "AI clients use https://tools.example.com/mcp",
  );
  const pods = async () => (await kube(`${NAMESPACE}/pods`)).body.items;
  await expect.poll(pods).toHaveLength(5);
  const admitted = await pods();
  const secrets = await secretOf(kube, "yard-toolyard");
  expect(new Set(Object.values(secrets)).size).toBe(7);

  const runtime = await createLocalRuntime({ "yard-toolyard": 8090, "yard-toolyard-redis": 6379 });
  const runAll = (component) =>
    Promise.all(
      admitted
        .filter(({ spec }) => spec.containers[0].name === component)
        .map((pod) => runPod(kube, runtime, pod)),
    );
  await runAll("redis");
  const workers = await runAll("worker");
  const [gateway] = await runAll("gateway");
  const [node] = await runAll("node");
  for (const { spec } of admitted)
    expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  for (const { env } of [...workers, node]) {
    for (const key of ["secret-key", "admin-token", "client-token", "redis-password"])
      expect(JSON.stringify(env)).not.toContain(secrets[key]);
  }

  const call = retryingCaller(gateway.urlOf(8090), secrets["client-token"]);
  expect(JSON.parse(await call("plain__surroundings")).env.KEY).toBe("the server's own");
  expect(JSON.parse(await call("kept__surroundings")).env.FOLDER).toMatch(
    /worker-files-.*-lasting\/workspace$/,
  );
  expect(await call("sandbox__shell", { command: "echo hello" })).toContain("hello");

  const templates = async () =>
    (await kube("/apis/apps/v1/namespaces/team/deployments")).body.items.map(({ spec }) => spec.template);
  const shown = async (path) =>
    (await apiClient(gateway.urlOf(8090)).api("GET", path, undefined, { token: secrets["admin-token"] }))
      .text;
  const more = {
    ...VALUES,
    servers: { ...VALUES.servers, later: fixture("plain") },
    settings: { profiles: { newcomers: {} } },
  };
  const before = await templates();
  await helm("upgrade", "yard", CHART, ...valuesFile(more));
  await gateway.sync();
  expect(await call("later__echo")).toBe("{}");
  await expect.poll(() => shown("/profiles")).toContain("newcomers");
  expect(await templates()).toEqual(before);

  await helm("upgrade", "yard", CHART, ...valuesFile({ ...more, settings: { drain_timeout: 100 } }));
  await expect
    .poll(async () => (await pods()).some(({ spec }) => spec.terminationGracePeriodSeconds === 115))
    .toBe(true);
  expect(await secretOf(kube, "yard-toolyard")).toEqual(secrets);

  await helm("rollback", "yard", "1");
  await gateway.sync();
  await expect.poll(() => shown("/servers")).not.toContain("later");
  expect([await templates(), await secretOf(kube, "yard-toolyard")]).toEqual([before, secrets]);

  // With every default, too.
  await helm("uninstall", "yard");
  await helm("install", "yard", CHART);
  expect(await secretOf(kube, "yard-toolyard")).toEqual(secrets);

  async function rotate(step) {
    await helm("upgrade", "yard", CHART, "--reuse-values", "--set", `keyRotation=${step}`);
    expect(JSON.stringify(await templates())).toContain(`"toolyard/key-rotation":"${step}"`);
    return secretOf(kube, "yard-toolyard");
  }
  const keysOf = (which, key) => ({ [`${which}secret-key`]: key, [`${which}worker-key`]: workerKeyOf(key) });
  const prepared = await rotate("prepare");
  const [oldKey, newKey] = [secrets["secret-key"], prepared["next-secret-key"]];
  const switched = { ...secrets, ...keysOf("", newKey), ...keysOf("previous-", oldKey) };
  expect(prepared).toEqual({ ...secrets, ...keysOf("next-", newKey) });
  expect([await rotate("switch"), await rotate("switch")]).toEqual([switched, switched]);
  expect(await rotate("finish")).toEqual({ ...secrets, ...keysOf("", newKey), "retired-secret-key": oldKey });
  expect(await rotate("switch")).toMatchObject(switched);
});

test("with Secrets of one's own, nothing is generated and no Redis is bundled", async () => {
  const own = await render({ existingSecret: "mine", redis: { externalSecret: "my-redis" } });
  expect(own.filter(({ kind }) => ["Secret", "StatefulSet"].includes(kind))).toEqual([]);
  expect(JSON.stringify(own)).toContain('{"name":"my-redis","key":"worker-url"}');
  const redis = (await render({})).find(({ kind }) => kind === "StatefulSet");
  expect(redis.spec.template.spec.containers[0].args.join(" ")).toContain(workerRights());
});

test("an upgrade with --reuse-values, which lacks the newer values, gets their defaults", async () => {
  const newer = ["audit", "certificateAuthority", "httpRoute", "keyRotation", "proxy", "tracing"];
  const lacking = Object.fromEntries(newer.map((name) => [name, null]));

  expect(await render({ existingSecret: "mine", ...lacking })).toEqual(
    await render({ existingSecret: "mine" }),
  );
});

test("an HTTPRoute reaches the gateway's Service with no timeout, and its host is the public one", async () => {
  const parentRefs = [{ name: "public", namespace: "gateways" }];
  const httpRoute = { enabled: true, host: "tools.example.com", parentRefs };
  const objects = await render({ httpRoute });
  const routeIn = (all) => all.find(({ kind }) => kind === "HTTPRoute").spec;
  const service = objects.find(({ kind, spec }) => kind === "Service" && spec.ports[0].name === "http");

  expect(routeIn(objects)).toEqual({
    parentRefs,
    hostnames: ["tools.example.com"],
    rules: [
      {
        matches: [{ path: { type: "PathPrefix", value: "/" } }],
        backendRefs: [{ name: service.metadata.name, port: service.spec.ports[0].port }],
        timeouts: { request: "0s", backendRequest: "0s" },
      },
    ],
  });
  const { env } = objects.find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0];
  expect(env).toContainEqual({ name: "TOOLYARD_PUBLIC_URL", value: "https://tools.example.com" });
  expect(env).toContainEqual({
    name: "TOOLYARD_ALLOWED_HOSTS",
    value: expect.stringMatching(/,tools.example.com$/),
  });
  expect(
    routeIn(await render({ httpRoute: { ...httpRoute, timeout: "" } })).rules[0].timeouts,
  ).toBeUndefined();
});

test.each([
  [{ httpRoute: { enabled: true, host: "a.example" } }, "httpRoute.parentRefs is needed"],
  [{ httpRoute: { enabled: true, parentRefs: [{ name: "public" }] } }, "httpRoute.host is needed"],
  [{ proxy: { url: "http://me:word@proxy.example" } }, "proxy.url has a password"],
  [{ proxy: { url: "proxy.example:3128" } }, "must start with http"],
  [{ certificateAuthority: { configMap: "a", secret: "b" } }, "not both"],
  [{ gateway: { replica: 3 } }, "replica"],
  [{ servers: { a: { args: [] } } }, "command"],
  [{ servers: { a: { command: "x", pool: "gpu" } } }, 'runs in the pool "gpu"'],
  [{ ingress: { enabled: true } }, "ingress.host is needed"],
])("the values %j are refused", async (values, reason) => {
  const { code, stderr } = await run(tool("helm"), ["template", CHART, ...valuesFile(values)]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(reason)]);
});
