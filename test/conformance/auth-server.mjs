import { ADMIN_TOKEN } from "../support/api-client.mjs";
import { browser } from "../support/browser.mjs";
import { consent } from "../support/consent.mjs";
import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { registerClient } from "../support/oauth-client.mjs";
import { freePort } from "../support/redis.mjs";
import { startAuthorizationScenarios } from "./suite.mjs";

/** Runs the suite's authorisation-server scenarios, prints the score, and says whether all passed. */
export async function checkAuthServer(name, mode) {
  const home = createHome({ servers: {} });
  const running = await START[mode](home, []);
  let suite;
  try {
    const { url } = running;
    const [{ id }, admins] = [await registerClient(url), browser()];
    await admins.signIn(url, ADMIN_TOKEN);
    const flags = [
      "--url",
      url,
      "--client-id",
      id,
      "--resource",
      `${url}/mcp`,
      "--port",
      `${await freePort()}`,
    ];
    suite = startAuthorizationScenarios(flags);
    const [page] = await suite.printed(/^http\S+\/oauth\/authorize\S+(?=\n)/m);
    await suite.printed(/Callback server started/);
    await fetch((await consent(admins, page)).location);
    const code = await suite.exited;
    const [, passed, failed] = /Total: (\d+) passed, (\d+) failed/.exec(suite.stdout) ?? [];
    // There are two checks of the metadata, and one of the grant. One that warns or is skipped has not passed.
    const isPassed = code === 0 && passed === "3" && failed === "0";
    console.log(`${name}: ${passed}/3${isPassed ? "" : `\n${suite.stdout}${suite.stderr}`}`);
    return isPassed;
  } finally {
    await suite?.stop();
    await running.stop();
    await home.remove();
  }
}
