import { ROOT_CONTEXT, type SpanContext, TraceFlags } from "@opentelemetry/api";
import { SamplingDecision, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace-base";

const SAMPLER = /^(parentbased_)?(always_on|always_off|traceidratio)$/;

/** Decides whether a span is exported. */
export type Sampler = (traceId: string, parent: SpanContext | undefined) => boolean;

/** The sampler that the standard variables name. OpenTelemetry requires a bad value to be reported and ignored. */
export function readSampler(env: NodeJS.ProcessEnv, warn: (message: string) => void): Sampler {
  const name = env.OTEL_TRACES_SAMPLER?.trim().toLowerCase() || "parentbased_always_on";
  const named = SAMPLER.exec(name);
  if (!named) warn(`OTEL_TRACES_SAMPLER has no value "${name}", so parentbased_always_on is used.`);
  const followsParent = !named || named[1] !== undefined;
  const ratio = named?.[2] === "traceidratio" ? readRatio(env, warn) : Number(named?.[2] !== "always_off");
  const byId = new TraceIdRatioBasedSampler(ratio);
  return (traceId, parent) => {
    if (parent && followsParent) return (parent.traceFlags & TraceFlags.SAMPLED) !== 0;
    return ratio === 1 || byId.shouldSample(ROOT_CONTEXT, traceId).decision !== SamplingDecision.NOT_RECORD;
  };
}

function readRatio(env: NodeJS.ProcessEnv, warn: (message: string) => void): number {
  const ratio = Number(env.OTEL_TRACES_SAMPLER_ARG?.trim() || 1);
  if (ratio >= 0 && ratio <= 1) return ratio;
  warn("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1, so 1 is used.");
  return 1;
}
