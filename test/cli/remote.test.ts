import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { ADMIN_TOKEN, CLIENT_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";

const servers = { plain: fixture("plain") };

async function impostor(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return { server, flags: ["--url", `http://127.0.0.1:${server.address().port}`, "--token", "t"] };
}

test("the URL and token work as they are pasted, flags beat the environment, and no state is kept", async () => {
  const { url } = await toolyard({ servers });
  const user = home();
  const echo = (flags, env) => user.run(["mcp", "run", "plain", "echo", ...flags], { env });
  const echoed = { code: 0, stdout: "{}\n", stderr: "" };
  writeFileSync(join(user.dir, "token"), `${CLIENT_TOKEN}\n`);
  const wrong = { TOOLYARD_URL: `${url}/wrong`, TOOLYARD_TOKEN: "wrong" };

  expect(await echo(["--url", `${url}/mcp/`, "--token", `Bearer ${CLIENT_TOKEN}\r`], wrong)).toEqual(echoed);
  expect(await echo([], { TOOLYARD_URL: `${url}/api/v1`, TOOLYARD_TOKEN_FILE: "token" })).toEqual(echoed);
  expect(existsSync(user.dataDir)).toBe(false);
});

test("a missing, wrong or too weak token is named as the cause", async () => {
  const { url, server } = await toolyard({ servers });
  const user = home({ env: { TOOLYARD_URL: url } });
  const remove = (...flags) => user.run(["mcp", "remove", "plain", ...flags]);

  expect(await remove()).toEqual(refusal(2, "Set TOOLYARD_TOKEN"));
  expect(await remove("--token", `${ADMIN_TOKEN}…`)).toEqual(refusal(2, "Copy it again"));
  expect(await remove("--token", "wrong")).toEqual(refusal(1, "token is not valid"));
  expect(await remove("--token", CLIENT_TOKEN)).toEqual(refusal(1, "admin"));
  expect(await server("plain")).toMatchObject({ state: "ready" });
});

test("something else at the URL, or nothing, is not taken for a gateway", async () => {
  const user = home();
  const page = await impostor((_request, response) => response.end("<h1>Welcome</h1>"));
  const moved = await impostor((_request, response) => response.writeHead(301, { location: "/new" }).end());

  expect(await user.run(["mcp", "remove", "x", ...page.flags])).toEqual(
    refusal(1, "Is Toolyard running there?"),
  );
  expect(await user.run(["mcp", "list", ...moved.flags])).toEqual(refusal(1, "It redirects to /new"));
  await once(page.server.close(), "close");
  expect(await user.run(["mcp", "list", ...page.flags])).toEqual(refusal(1, "ECONNREFUSED"));
});

test("a request whose answer is lost is sent once, and its outcome is called unknown", async () => {
  let requests = 0;
  const { flags } = await impostor((request) => {
    requests++;
    request.socket.destroy();
  });

  expect(await home().run(["mcp", "remove", "x", ...flags])).toEqual(refusal(1, "may have been done"));
  expect(requests).toBe(1);
});
