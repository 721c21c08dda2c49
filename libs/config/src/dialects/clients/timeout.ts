import { objectOf } from "@toolyard/base";
import { errorAt, type Finding, warningAt } from "../../errors/problem.ts";
import { bareNumberOf, plausibleUnitOf } from "../../schema/durations.ts";
import type { Entry } from "../entry-texts.ts";
import { type ClientId, TIMEOUT_UNITS } from "./identify-client.ts";

/** Gives a bare `timeout` the unit that its writer means. `config` is the whole file, which may set a default. */
export function adaptTimeout(
  entry: Entry,
  client: ClientId | undefined,
  config: Entry,
  findings: Finding[],
): Entry {
  const written = entry.timeout ?? defaultTimeoutIn(config, client);
  const timeout = bareNumberOf(written);
  if (!timeout || timeout < 0 || client === "toolyard")
    return written === undefined ? entry : { ...entry, timeout: written };
  const known = client && TIMEOUT_UNITS[client];
  // People copy entries between clients, so a number that makes sense in only one unit has that unit.
  const unit = plausibleUnitOf(timeout) ?? known;
  const seconds = unit === "ms" ? timeout / 1000 : timeout;
  if (!unit) {
    const fix = `write "${timeout}ms" or "${timeout}s"`;
    findings.push(errorAt(["timeout"], `"timeout" is ${timeout}, and clients differ on its unit; ${fix}`));
  } else if (unit !== (known ?? "s")) {
    findings.push(
      warningAt(["timeout"], `"timeout" is ${timeout} with no unit, and is read as ${seconds} s`),
    );
  }
  return { ...entry, timeout: `${seconds}s` };
}

function defaultTimeoutIn(config: Entry, client: ClientId | undefined): unknown {
  if (client === "zed") return config.context_server_timeout;
  return client === "opencode" ? objectOf(config.experimental).mcp_timeout : undefined;
}
