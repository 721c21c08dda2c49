import type { Approvers, FilterAction } from "@toolyard/config";
import type { Profile } from "../../core/identity/profiles.ts";
import type { Detector } from "./thread/scan-request.ts";

/** What one profile does with a detector's matches. */
interface Demand {
  action: FilterAction;
  profile: string;
  approvers?: Approvers;
}

/** The filters of all of a caller's profiles. Each holds, so adding a profile to a token can never lift one. */
export interface Policy {
  detectors: Array<Detector & { demands: Demand[] }>;
  webhooks: Set<string>;
}

export function policyOf(profiles: readonly Profile[], inPlaceOfDeny: FilterAction = "deny"): Policy {
  const detectors = new Map<string, Policy["detectors"][number]>();
  function add(pattern: Detector["pattern"], given: Demand): void {
    const demand = given.action === "deny" ? { ...given, action: inPlaceOfDeny } : given;
    const key = pattern ? `${pattern.name} ${pattern.regex}` : "";
    const detector = detectors.get(key) ?? { pattern, masks: false, demands: [] };
    detector.masks ||= demand.action === "mask";
    detector.demands.push(demand);
    detectors.set(key, detector);
  }
  for (const { name: profile, approvers, filters: { secrets, patterns = [] } = {} } of profiles) {
    if (secrets) add(undefined, { action: secrets, profile, approvers });
    for (const { name, regex, then } of patterns) add({ name, regex }, { action: then, profile, approvers });
  }
  const webhooks = new Set(profiles.flatMap(({ filters }) => filters?.webhooks ?? []));
  return { detectors: [...detectors.values()], webhooks };
}
