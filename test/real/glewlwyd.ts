import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { browser } from "../support/browser.mjs";
import { CACHE } from "../support/home.mjs";
import { start, until } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";

const UNPACKED = join(CACHE, "glewlwyd/lib");
const PASSWORD = "password";
const SCOPES = ["openid", "profile", "email"];

/** Debian's Glewlwyd, an OpenID provider in C, with one client. People's groups are a property of their users. */
export async function startGlewlwyd({ clientId, secret, redirectUri }) {
  const [at, port] = [scratch(), await freePort()];
  const api = `http://127.0.0.1:${port}/api`;
  const database = new Database(at("db"));
  database.exec(
    readFileSync(join(UNPACKED, "usr/share/dbconfig-common/data/glewlwyd/install/sqlite3"), "utf8"),
  );
  const format = {
    "use-glewlwyd-connection": true,
    "data-format": { groups: { multiple: true, read: true, write: true } },
  };
  database.prepare("UPDATE g_user_module_instance SET gumi_parameters = ?").run(JSON.stringify(format));
  database.close();
  const modules = join(UNPACKED, "usr/lib/glewlwyd");
  writeFileSync(
    at("conf"),
    `port=${port}
    bind_address="127.0.0.1"
    external_url="http://127.0.0.1:${port}"
    login_url="login.html"
    api_prefix="api"
    log_mode="console"
    cookie_secure=0
    user_module_path="${modules}/user"
    client_module_path="${modules}/client"
    user_auth_scheme_module_path="${modules}/scheme"
    plugin_module_path="${modules}/plugin"
    database={ type="sqlite3"; path="${at("db")}"; }\n`,
  );
  const running = start("glewlwyd", ["--config-file", at("conf")]);
  onTestFinished(() => running.stop("SIGKILL"));
  await until(() => running.hasExited || fetch(api).catch(() => false), "Glewlwyd to listen");
  expect(running.hasExited, running.stdout + running.stderr).toBe(false);

  /** A browser that is signed in to Glewlwyd, and its API as that browser has it. */
  async function logIn(username) {
    const { visit } = browser();
    async function send(method, path, body) {
      const reply = await visit(api + path, {
        method,
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      });
      expect(reply.status, `${path}: ${reply.text}`).toBe(200);
    }
    await send("POST", "/auth/", { username, password: PASSWORD });
    return { visit, send };
  }

  const admin = await logIn("admin");
  const pem = {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs1", format: "pem" },
  };
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048, ...pem });
  const issuer = `${api}/oidc`;
  const parameters = {
    iss: issuer,
    "jwt-type": "rsa",
    "jwt-key-size": "256",
    key: privateKey,
    cert: publicKey,
    "jwks-show": true,
    "auth-type-code-enabled": true,
    "auth-type-refresh-enabled": true,
    "pkce-allowed": true,
    "access-token-duration": 3600,
    "refresh-token-duration": 3600,
    "subject-type": "public",
    "email-claim": "mandatory",
    claims: [{ name: "groups", "user-property": "groups", type: "string", mandatory: true }],
  };
  await admin.send("POST", "/mod/plugin/", {
    module: "oidc",
    name: "oidc",
    display_name: "OIDC",
    parameters,
  });
  for (const name of ["profile", "email"])
    await admin.send("POST", "/scope/", { name, password_required: true });
  await admin.send("POST", "/client/", {
    client_id: clientId,
    password: secret,
    confidential: true,
    redirect_uri: [redirectUri],
    authorization_type: ["code", "refresh_token"],
    token_endpoint_auth_method: ["client_secret_basic"],
  });
  const userOf = (username, fields) => ({
    username,
    email: `${username}@example.com`,
    scope: [...SCOPES, "g_profile"],
    ...fields,
  });

  return {
    issuer,
    addUser: (name, groups) => admin.send("POST", "/user/", userOf(name, { groups, password: PASSWORD })),
    changeUser: (name, fields) => admin.send("PUT", `/user/${name}`, userOf(name, fields)),
    removeUser: (name) => admin.send("DELETE", `/user/${name}`),
    /** Follows a link to sign in, and does what Glewlwyd's login page does. Resolves with the browser and its last page. */
    async signIn(name, link) {
      const { visit, send } = await logIn(name);
      await send("PUT", `/auth/grant/${clientId}`, { scope: SCOPES.join(" ") });
      const { next } = await visit(link, { until: /login\.html/ });
      return { visit, page: await visit(`${new URL(next).searchParams.get("callback_url")}&g_continue`) };
    },
  };
}
