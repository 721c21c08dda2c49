import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { freePort } from "../support/redis.mjs";
import { startGlewlwyd } from "./glewlwyd.ts";

test("Glewlwyd signs people in, and a refresh carries a demotion and a departure to their browser", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const client = { clientId: "toolyard", secret: "secret", redirectUri: `${url}/sign-in/callback` };
  const provider = await startGlewlwyd(client);
  await provider.addUser("ada", ["ops", "eng"]);
  await provider.addUser("eve", ["guests"]);
  const oidc = {
    issuer: provider.issuer,
    client_id: client.clientId,
    client_secret_env: "OIDC_SECRET",
    groups: [
      { group: "ops", role: "admin" },
      { group: "eng", profile: "echoes" },
    ],
    // A person is refreshed after a third of this.
    confirmation_timeout: 6,
  };
  const running = await toolyard({
    mode: "embedded",
    servers: { plain: fixture("plain") },
    settings: { auth: { oidc }, profiles: { echoes: { allow: ["plain/echo"] } } },
    env: { OIDC_SECRET: client.secret },
    args: ["--port", String(port), "--public-url", url],
  });

  const ada = await provider.signIn("ada", `${url}/sign-in/provider`);
  const me = async () => JSON.parse((await ada.visit(`${url}/api/v1/me`)).text);

  expect(await me(), ada.page.text).toEqual({
    name: "ada@example.com",
    scopes: ["call", "approve", "admin"],
    profiles: ["echoes"],
  });
  expect((await provider.signIn("eve", `${url}/sign-in/provider`)).page.text).toContain("none of the groups");
  await provider.changeUser("ada", { groups: ["eng"] });
  await expect.poll(me).toMatchObject({ scopes: ["call", "approve"], profiles: ["echoes"] });
  // Glewlwyd goes on refreshing for a user who is only disabled.
  await provider.removeUser("ada");
  await expect.poll(me).toMatchObject({ status: 401 });
  expect((await running.api("GET", "/audit?action=user.unconfirm")).body.entries, running.log()).toHaveLength(
    1,
  );
});
