import { resolve } from "node:path";
import { expect, test } from "vitest";
import { childEnv } from "./child-env.ts";

const of = (parent, own = {}, command = "npx") => childEnv(parent, own, command, "linux");

test("a child inherits the proxy in both spellings, and this machine is exempt unless a list is set", () => {
  const parent = { HTTPS_PROXY: "http://proxy:1", http_proxy: "http://proxy:2" };

  expect(of(parent)).toEqual({ ...parent, NO_PROXY: "localhost,127.0.0.1" });
  expect(of({ ...parent, no_proxy: ".corp" })).toEqual({ ...parent, no_proxy: ".corp" });
  expect(of({})).toEqual({});
});

test("an entry's own proxy variable replaces both spellings of the inherited one", () => {
  const parent = { HTTPS_PROXY: "http://proxy:1", https_proxy: "http://proxy:1", no_proxy: "a" };

  expect(of(parent, { HTTPS_PROXY: "" })).toEqual({ HTTPS_PROXY: "", no_proxy: "a" });
});

test("a certificate's path holds wherever the child starts", () => {
  expect(of({ NODE_EXTRA_CA_CERTS: "ca.pem", SSL_CERT_DIR: "/a:b" })).toEqual({
    NODE_EXTRA_CA_CERTS: resolve("ca.pem"),
    SSL_CERT_DIR: `/a:${resolve("b")}`,
  });
});

test("only a container engine's own command is told where the engine is", () => {
  const parent = { DOCKER_HOST: "unix:///run/engine.sock", DOCKER_AUTH_CONFIG: "a secret" };

  expect(of(parent, {}, "/usr/bin/docker")).toEqual({ DOCKER_HOST: parent.DOCKER_HOST });
  expect(of(parent)).toEqual({});
});
