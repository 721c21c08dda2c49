import { shellWord } from "@toolyard/config/basics";
import type { SignInStatus } from "@toolyard/gateway/features/server-sign-in/status.ts";
import { type ApiClient, bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { openCallbackPort } from "../../client/callback-port.ts";
import { openBrowser } from "../../output/browser.ts";
import { print, printJson, printStderr, table, warn } from "../../output/print.ts";
import { portOf } from "../../run/service-flags.ts";

export async function login(
  name: string,
  flags: ClientFlags & { browser: boolean; port?: string },
): Promise<void> {
  const chosenPort = portOf(flags.port);
  const { scopes } = await withApi(flags, async (api) => {
    const [status] = (await bodyOf(api["sign-ins"].$get({ query: { server: name } }))).signIns;
    const callback = await openCallbackPort(chosenPort ?? status?.callbackPort);
    try {
      const { port } = callback;
      const { url } = await bodyOf(
        api.servers[":name"]["sign-in"].$post({ ...nameParam(name), json: { callbackPort: port } }),
      );
      const finishing = callback.receive(new URL(url).searchParams.get("state"), (query) =>
        bodyOf(api["sign-ins"].$post({ json: { callback: query } })),
      );
      print(`To sign in to "${name}", open:\n\n${url}\n`);
      if (flags.browser) void openBrowser(url);
      else print(`The browser must reach port ${port} here. Over SSH, add: -L ${port}:127.0.0.1:${port}`);
      return await finishing;
    } finally {
      callback.close();
    }
  });
  const granted = scopes.length > 0 ? ` with the scopes ${scopes.join(" ")}` : "";
  print(`Signed in${granted}. See its tools with: toolyard mcp info ${shellWord(name)}`);
}

export async function logout(name: string, flags: ClientFlags & { localOnly?: boolean }): Promise<void> {
  const query = { revoke: flags.localOnly ? "false" : "true" } as const;
  const { hadGrant, revoked, warning } = await withApi(flags, (api) =>
    bodyOf(api.servers[":name"]["sign-in"].$delete({ ...nameParam(name), query })),
  );
  if (warning) warn(warning);
  if (hadGrant) print(`Signed out of "${name}"${revoked ? ", and its grant is revoked" : ""}.`);
  else print(`You were not signed in to "${name}".`);
}

export async function status(server: string | undefined, flags: ClientFlags): Promise<void> {
  const signIns = await withApi(flags, (api, isLocal) => signInsOf(api, server, isLocal));
  if (flags.json) return printJson({ signIns });
  if (signIns.length === 0) return printStderr("No server uses sign-in.");
  const rows = signIns.map(({ server: name, state, grant, expiresAt, refreshable, scopes = [] }) => [
    name,
    state,
    grant,
    expiresAt ? expiresAt + (refreshable ? " (refreshes)" : "") : "-",
    scopes.join(" "),
  ]);
  print(table([["SERVER", "STATE", "GRANT", "EXPIRES", "SCOPES"], ...rows]));
}

/** A gateway inside this process must contact a server to learn whether it needs a sign-in. */
async function signInsOf(
  api: ApiClient,
  server: string | undefined,
  mustContact: boolean,
): Promise<SignInStatus[]> {
  const { signIns } = await bodyOf(api["sign-ins"].$get({ query: { server } }));
  const unknown = signIns.filter(({ state }) => mustContact && state === "signed out");
  if (unknown.length === 0) return signIns;
  await Promise.all(unknown.map(({ server: name }) => api.servers[":name"].refresh.$post(nameParam(name))));
  return signInsOf(api, server, false);
}
