import { messageOf } from "@toolyard/base";
import { ConfigError, type Filters, type Settings } from "@toolyard/config";

/** Rejects filters that could not run. */
export async function checkFilters(
  profile: string,
  { patterns = [], webhooks = [] }: Filters,
  { filterWebhooks }: Settings,
): Promise<void> {
  const unknown = webhooks.find((name) => !filterWebhooks.has(name));
  if (unknown !== undefined)
    throw new ConfigError(
      `Profile "${profile}" names the webhook filter "${unknown}". Add it to filter_webhooks in config.yaml, and restart.`,
    );
  for (const { name, regex } of patterns) {
    const { RE2JS } = await import("re2js");
    try {
      RE2JS.compile(regex);
    } catch (error) {
      throw new ConfigError(
        `Profile "${profile}" has a pattern "${name}" that is not valid in RE2, which has no lookaround and no backreferences: ${messageOf(error)}`,
      );
    }
  }
}
