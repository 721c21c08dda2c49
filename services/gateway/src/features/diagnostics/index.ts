import { z } from "@hono/zod-openapi";
import { mebibytes, messageOf } from "@toolyard/base";
import { ConfigError, type Settings, type Variables } from "@toolyard/config";
import { MAX_FULLNESS, type Store } from "@toolyard/store";
import type { Feature } from "../../inbound/feature.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";

const Check = z
  .object({
    name: z.string(),
    status: z.enum(["ok", "warning", "failed"]),
    detail: z.string(),
    advice: z.string().optional().describe("What to do about it."),
  })
  .openapi("Check");

export type Check = z.infer<typeof Check>;

const runChecks = apiRoute("get", "/diagnostics", {
  summary: "Check the store and the identity provider, from where the gateway runs",
  scope: "admin",
  responses: jsonReply(200, z.object({ checks: z.array(Check) }), "How each check went"),
});

interface DiagnosticsDeps {
  store: Store;
  settings: Settings;
  variables: Variables;
}

/** The checks of `toolyard doctor` that only the gateway can make. */
export function createDiagnostics(deps: DiagnosticsDeps) {
  const api = createRoutes().openapi(runChecks, async (c) =>
    c.json({ checks: await Promise.all([checkStore(deps.store), checkProvider(deps)]) }, 200),
  );
  return { api } satisfies Feature;
}

async function checkStore(store: Store): Promise<Check> {
  const name = "store";
  try {
    await store.set("diagnostics", "", 1000);
    const { usedBytes, limitBytes } = await store.space();
    const detail = `It takes writes, and holds ${mebibytes(usedBytes)} of ${mebibytes(limitBytes)}.`;
    if (usedBytes <= limitBytes * MAX_FULLNESS.newWork) return { name, status: "ok", detail };
    const advice = 'New jobs are refused. Give it more room, or run "toolyard job delete --all".';
    return { name, status: "failed", detail, advice };
  } catch (error) {
    const advice = "Check that its disk or its Redis is up, and has room.";
    return { name, status: "failed", detail: messageOf(error), advice };
  }
}

async function checkProvider({ settings: { oidc, serve }, variables }: DiagnosticsDeps): Promise<Check> {
  const name = "identity provider";
  if (!oidc)
    return { name, status: "ok", detail: "There is none. People sign in by invitation, or with a token." };
  try {
    // A new client is made, since the gateway's own remembers an earlier answer.
    const { OidcProvider } = await import("../../core/identity/oidc-provider.ts");
    const provider = new OidcProvider(oidc, serve.publicUrl, variables);
    await provider.checkReachable();
    if (provider.signsInBrowsers) return { name, status: "ok", detail: `${oidc.issuer} answers.` };
    const detail = `${oidc.issuer} answers, but no browser can sign in through it.`;
    return {
      name,
      status: "warning",
      detail,
      advice: "Register a client there, and set auth.oidc.client_id.",
    };
  } catch (error) {
    const advice =
      error instanceof ConfigError
        ? "Correct auth.oidc in config.yaml, or the environment."
        : "Check auth.oidc.issuer, and that the gateway can reach it.";
    return { name, status: "failed", detail: messageOf(error), advice };
  }
}
