import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent, fetch } from "undici";
import { scratch } from "../fixtures/scratch.mjs";
import { until } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";
import { background } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

const TOKEN = "token-for-tests";

/** etcd, kube-apiserver and the controllers that make pods, on loopback. With no kubelet, pods stay Pending. */
export async function startControlPlane() {
  const at = scratch();
  const [etcd, peers, port] = [await freePort(), await freePort(), await freePort()];
  const [clients, server] = [`http://127.0.0.1:${etcd}`, `https://127.0.0.1:${port}`];
  const launch = (name, flags) =>
    background(
      tool(name),
      Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    );
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(at("accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(at("tokens.csv"), `${TOKEN},admin,1,system:masters\n`);

  launch("etcd", {
    "data-dir": at("etcd"),
    "listen-client-urls": clients,
    "advertise-client-urls": clients,
    "listen-peer-urls": `http://127.0.0.1:${peers}`,
    "unsafe-no-fsync": true,
  });
  await launch("kube-apiserver", {
    "etcd-servers": clients,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "cert-dir": at("certs"),
    "token-auth-file": at("tokens.csv"),
    "service-account-issuer": server,
    "service-account-key-file": at("accounts.key"),
    "service-account-signing-key-file": at("accounts.key"),
    "service-cluster-ip-range": "10.96.0.0/24",
  }).printed(/Serving securely/);

  const certificate = at("certs/apiserver.crt");
  const dispatcher = new Agent({ connect: { ca: readFileSync(certificate) } });
  async function kube(path, body) {
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const reply = await fetch(server + path, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
      dispatcher,
    });
    return { status: reply.status, body: await reply.json().catch(() => undefined) };
  }
  await until(async () => (await kube("/readyz")).status === 200, "the API server", 120_000);

  const kubeconfig = at("kubeconfig");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server, "certificate-authority": certificate } }],
    users: [{ name: "test", user: { token: TOKEN } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });
  launch("kube-controller-manager", {
    kubeconfig,
    "secure-port": 0,
    "leader-elect": false,
    controllers: "deployment,replicaset,statefulset,serviceaccount",
  });
  return { kube, kubeconfig };
}
