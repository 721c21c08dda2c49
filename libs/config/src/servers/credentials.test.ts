import { expect, test } from "vitest";
import { parseServer, resolveTarget } from "../index.ts";

const KEY = "9fQ2xL7pR4vN8sT1wZ6y";

function targetOf(definition, env = {}, secrets = undefined) {
  const { config } = parseServer("a", definition);
  const credentials = secrets && { holder: "ada", revision: "1", secrets };
  return resolveTarget(
    { ...config, credentials },
    { env, cwd: "/srv", workspace: "/ws", userDir: "/users/ada" },
  );
}

test.each([
  [{ env: { API_KEY: "plain-words" } }, "plain-words"],
  [{ env: { PGPASSWORD: "correct horse" } }, "correct horse"],
  [{ env: { ANYTHING: KEY } }, KEY],
  [{ env: { X: "${SERVICE_TOKEN}" } }, "from-the-environment"],
  [{ env: { DATABASE_URL: "postgres://app:p%40ssword@db/app" } }, "p@ssword"],
  [{ env: { DSN: "Server=db;User Id=app;Password=hunter2hunter2" } }, "hunter2hunter2"],
  [{ args: ["--api-key", "plain-words"] }, "plain-words"],
  [{ args: ["--header", "Authorization: Bearer plain-words"] }, "plain-words"],
  [{ url: "https://example.com/mcp?api_key=plain-words" }, "plain-words"],
  [{ url: `https://example.com/${KEY}/mcp` }, KEY],
  [{ url: "https://example.com", headers: { Authorization: "Bearer plain-words" } }, "plain-words"],
  [{ url: "https://app:plain-words@example.com" }, "plain-words"],
])("%j has the credential %s", (definition, credential) => {
  const whole = "url" in definition ? definition : { command: "tool", ...definition };
  expect(targetOf(whole, { SERVICE_TOKEN: "from-the-environment" }).credentials).toContain(credential);
});

test.each([
  { USE_AUTH: "true", AUTH_ENABLED: "false", MAX_TOKENS: "100000" },
  { AWS_REGION: "eu-central-1", MODEL: "claude-3-5-sonnet-20241022", LOG_LEVEL: "information" },
  { KEY_FILE: "/etc/ssl/private/key.pem", GOOGLE_APPLICATION_CREDENTIALS: "/srv/account.json" },
  { AUTH_URL: "https://id.example.com/oauth2/v1", TOKEN_SCOPES: "read write", JIRA_PROJECT_KEY: "PLATFORM" },
  { TENANT_ID: "72f988bf-86f1-41af-91ab-2d7cd011db47", FOLDER: "${TOOLYARD_USER_DIR}" },
])("%j has none", (env) => {
  const args = ["-y", "@scope/server@1.2.3", "--port", "8080", "/srv/data"];
  expect(targetOf({ command: "npx", args, env }).credentials).toEqual([]);
});

test("a person's own secret is not the team's", () => {
  const env = { OWN_TOKEN: "${user:OWN}", TEAM_TOKEN: "the-teams-own" };
  expect(targetOf({ command: "tool", env }, {}, { OWN: KEY }).credentials).toEqual(["the-teams-own"]);
});

test("a credential on the command line is told apart from one in the environment", () => {
  expect(targetOf({ command: "tool", args: [`--token=${KEY}`] }).hasCredentialInArgs).toBe(true);
  expect(targetOf({ command: "tool", env: { TOKEN: KEY } }).hasCredentialInArgs).toBe(false);
});

test("a sandbox's folders have their variables filled in, and are absolute", () => {
  const sandbox = { read: ["docs", "~/notes"], write: ["${TOOLYARD_USER_DIR}"] };
  expect(targetOf({ command: "tool", sandbox }, { HOME: "/home/me" }).sandbox).toEqual({
    read: ["/srv/docs", "/home/me/notes"],
    write: ["/users/ada"],
    network: true,
  });
});

test("only a server that has the network is given the proxy", () => {
  const proxy = { https_proxy: "http://ada:proxy-password@proxy:3128" };
  const envWith = (network) => targetOf({ command: "tool", sandbox: { network } }, proxy).env;
  expect(envWith(true)).toMatchObject(proxy);
  expect(envWith(false)).toEqual({});
});
