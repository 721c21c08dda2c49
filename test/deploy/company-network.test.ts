import { X509Certificate } from "node:crypto";
import { appendFileSync, cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { run } from "../support/processes.mjs";
import { render } from "./helm.mjs";
import { succeed } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

const PROXY_NAMES = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const CERTIFICATES = "/etc/ssl/certs";

/** The file also has the private key, which no container may get. */
async function makeAuthority(file) {
  const options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Company";
  await succeed("openssl", [...options.split(" "), "-keyout", `${file}.key`, "-out", file]);
  appendFileSync(file, readFileSync(`${file}.key`));
}

/** `folder` is what the container has at /etc/ssl/certs. */
function expectTrust(env, folder) {
  const subjectsIn = (name) =>
    readFileSync(env[name].replace(CERTIFICATES, folder), "utf8")
      .match(/-----BEGIN [^-]+-----[^-]+-----END [^-]+-----/g)
      .map((pem) => new X509Certificate(pem).subject);
  expect(subjectsIn("NODE_EXTRA_CA_CERTS")).toEqual(["CN=Company"]);
  for (const name of ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
    expect(subjectsIn(name)).toEqual(
      expect.arrayContaining(["CN=Company", expect.stringContaining("ISRG Root")]),
    );
}

test("the chart gives every pod the proxy from a Secret, and a private authority beside the public roots", async () => {
  const podsOf = async (values) =>
    (await render({ node: { enabled: true }, ...values }))
      .filter(({ kind }) => kind === "Deployment")
      .map(({ spec }) => spec.template.spec);
  const pods = await podsOf({
    proxy: { existingSecret: "proxy", noProxy: [".corp.example"] },
    certificateAuthority: { configMap: "roots", key: "company.pem" },
  });
  const at = scratch();
  await makeAuthority(at("ca.crt"));

  expect(pods.map(({ containers }) => containers[0].name).sort()).toEqual(["gateway", "node", "worker"]);
  for (const {
    containers: [container],
    initContainers: [init],
    volumes,
  } of pods) {
    const env = Object.fromEntries(
      container.env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]),
    );
    for (const name of PROXY_NAMES)
      expect(env[name]).toEqual({ secretKeyRef: { name: "proxy", key: "url" } });
    const hub = new URL(env.TOOLYARD_HUB_URL ?? "http://localhost").hostname;
    expect(env.NO_PROXY.split(",")).toEqual(expect.arrayContaining([hub, ".svc", ".corp.example"]));
    expect(env.no_proxy).toBe(env.NO_PROXY);

    const folder = at(container.name);
    mkdirSync(folder);
    const [source, target] = init.volumeMounts;
    expect(volumes.find(({ name }) => name === source.name).configMap).toEqual({
      name: "roots",
      items: [{ key: "company.pem", path: "ca.crt" }],
    });
    expect(container.volumeMounts).toContainEqual({
      name: target.name,
      mountPath: CERTIFICATES,
      readOnly: true,
    });
    const paths = { [`${source.mountPath}/ca.crt`]: at("ca.crt"), [target.mountPath]: folder };
    const [command, ...args] = init.command.map((word) => paths[word] ?? word);
    await succeed(command, args);
    expectTrust(env, folder);
  }
  expect(JSON.stringify(await podsOf({}))).not.toMatch(/proxy|ssl|initContainers/i);
});

test("Compose gives the gateway, the worker and the node the same, only when .env asks for it", async () => {
  const at = scratch();
  for (const path of ["docker-compose.yml", "deploy"])
    cpSync(`${ROOT}/${path}`, at(path), { recursive: true });
  await makeAuthority(at("company.pem"));
  async function configWith(settings) {
    writeFileSync(at(".env"), settings);
    const env = {
      PATH: process.env.PATH,
      COMPOSE: tool("docker-compose"),
      HTTPS_PROXY: "http://127.0.0.1:1",
    };
    return run(at("deploy/compose"), ["--profile", "node", "config"], { cwd: at(""), env });
  }

  const proxy = "http://me:pa$word@proxy.example:3128";
  const { stdout } = await configWith(
    `COMPANY_PROXY='${proxy}'\nCOMPANY_NO_PROXY=.corp.example\nCOMPANY_CA_FILE=company.pem\n`,
  );
  for (const service of ["gateway", "worker", "node"]) {
    const { environment: env, volumes } = parse(stdout).services[service];
    // Compose prints a literal $ as two.
    for (const name of PROXY_NAMES) expect(env[name].replace("$$", "$")).toBe(proxy);
    expect(env.NO_PROXY.split(",")).toEqual(
      expect.arrayContaining(["127.0.0.1", "gateway", ".corp.example"]),
    );
    expectTrust(env, volumes.find(({ target }) => target === CERTIFICATES).source);
  }
  const modes = ["network.env", "deploy/certificates/private-ca.crt"].map(
    (path) => statSync(at(path)).mode & 0o777,
  );
  expect(modes).toEqual([0o600, 0o644]);

  const plain = await configWith("");
  expect([plain.code, plain.stdout]).toEqual([0, expect.not.stringMatching(/_proxy|\/etc\/ssl/i)]);
  expect((await configWith("COMPANY_CA_FILE=absent.pem")).stderr).toContain("absent.pem is not one");
  expect((await configWith("COMPANY_PROXY=proxy.example:3128")).stderr).toContain("must start with http");
});
