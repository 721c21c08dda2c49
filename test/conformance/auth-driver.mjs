import { createHome } from "../support/home.mjs";

// The suite runs this as its client. It uses the real CLI as a person would, and stands in only for the browser.

const MAX_LOGINS = 3;
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = "{}" } = process.env;
const { client_id, client_secret } = JSON.parse(context);

const TOOL = scenario === "sse-retry" ? "test_reconnection" : "test-tool";

const oauth = {
  ...(client_id && { client_id, client_secret_env: "CLIENT_SECRET" }),
  // The suite compares this URL, and no scenario that is given it fetches it.
  ...(scenario === "auth/basic-cimd" && {
    client_id_metadata_url: "https://conformance-test.local/client-metadata.json",
  }),
};
const home = createHome({
  servers: { suite: { url: process.argv.at(-1), oauth } },
  env: { CLIENT_SECRET: client_secret },
});

async function logIn() {
  const login = home.start(["mcp", "login", "suite", "--no-browser", "--port", "0"]);
  const [url] = await login.printed(/^http\S+(?=\n)/m).catch(() => []);
  if (url) await fetch(url);
  return { code: await login.exited, stderr: login.stderr };
}

async function callTool() {
  for (let logins = 0; ; logins++) {
    const called = await home.run(["mcp", "run", "suite", TOOL]);
    if (called.code !== 3 || logins === MAX_LOGINS) return called;
    const login = await logIn();
    if (login.code !== 0) return login;
  }
}

const { code, stderr } = await callTool().finally(home.remove);
process.stderr.write(stderr);
process.exitCode = code;
