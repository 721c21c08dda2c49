import type { Stage } from "../../core/calls/stage.ts";
import { hasFilters, type Profiles } from "../../core/identity/profiles.ts";
import { webhookTarget } from "../../core/webhooks.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { FilterStages, StageDeps, StageName } from "./stages.ts";

interface FiltersDeps extends StageDeps {
  profiles: Profiles;
  longLived: boolean;
  isInsideNode?: boolean;
}

/** Masks, holds or refuses calls and results by what is in them. Its code is loaded by the first call that needs it. */
export function createFilters(deps: FiltersDeps) {
  const { settings, env } = deps;
  let loading: Promise<FilterStages> | undefined;
  deps.profiles.checks.push(async (name, { filters }) => {
    if (filters) await (await import("./check-profile.ts")).checkFilters(name, filters, settings);
  });

  function lazily(name: StageName): Stage {
    const run: Stage = async (call, next) => {
      loading ??= import("./stages.ts").then(({ createFilterStages }) => createFilterStages(deps));
      return (await loading)[name](call, next);
    };
    return (call, next) => (call.view.profiles.some(hasFilters) ? run(call, next) : next(call));
  }

  return {
    stages: {
      filterResult: lazily("filterResult"),
      filterArguments: lazily("filterArguments"),
      holdArguments: lazily("holdArguments"),
      filterMessages: lazily("filterMessages"),
    },
    async start() {
      if (!deps.longLived || deps.isInsideNode) return;
      for (const [name, webhook] of settings.filterWebhooks)
        webhookTarget(webhook, `filter_webhooks.${name}`, env);
    },
    stop: async () => (await loading)?.stop(),
  } satisfies Feature;
}
