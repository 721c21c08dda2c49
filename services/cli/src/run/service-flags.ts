import { type FileFlags, flagOrEnv } from "../options/paths.ts";
import { UsageError } from "../output/exit.ts";

export interface ServiceFlags extends FileFlags {
  host?: string;
  metricsPort?: string;
  logLevel?: string;
}

export function hostOf({ host }: ServiceFlags, defaultHost = "127.0.0.1"): string {
  // Node takes an empty host to mean every interface.
  return flagOrEnv(host, "TOOLYARD_HOST") || defaultHost;
}

/** The port that a flag gives, or else the environment variable, if there is one for this port. */
export function portOf(given: string | undefined, variable?: string, flag = "--port"): number | undefined {
  const text = variable ? flagOrEnv(given, variable) : given;
  if (text === undefined) return undefined;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UsageError(
    `The port (${flag}${variable ? `, ${variable}` : ""}) must be a number from 0 to 65535, not "${text}".`,
  );
}

export function metricsPortOf({ metricsPort }: ServiceFlags): number | undefined {
  return portOf(metricsPort, "TOOLYARD_METRICS_PORT", "--metrics-port");
}
