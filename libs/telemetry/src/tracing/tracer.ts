import { Failure, RpcError } from "@toolyard/base";
import type { TraceContext } from "./trace-context.ts";

export type SpanKind = "server" | "client" | "consumer" | "internal";
export type Attributes = Record<string, string | undefined>;

/** A process has one only if it exports traces. Parents are passed by hand, since AsyncLocalStorage slows every promise. */
export interface Tracer {
  /** Without a parent, the span starts a trace. `link` is a second context that the request came with. */
  start(name: string, kind: SpanKind, parent: TraceContext | undefined, link?: TraceContext): Span;
  /** Sends the spans that have ended. It waits only briefly for the collector, and never rejects. */
  close(): Promise<void>;
}

/** Nothing that is given to a span may quote an argument, a result, a URI or an error's message. */
export interface Span {
  readonly traceId: string;
  /** What this span's children take as their parent, in any process. */
  readonly context: TraceContext;
  child(name: string): Span;
  /** Adds attributes, and replaces the name if one is given. */
  describe(attributes: Attributes, name?: string): void;
  /** With an `errorType`, the span has failed. */
  end(errorType?: string): void;
}

/** The `error.type` of a span: a JSON-RPC code, or the kind of a failure. */
export function errorTypeOf(error: unknown): string {
  if (error instanceof Failure) return error.kind;
  // A server may send anything as its code.
  return error instanceof RpcError && Number.isInteger(error.error.code)
    ? String(error.error.code)
    : "_OTHER";
}

/** Ends the span when the work settles. Without a span, this is the work itself. */
export function endWith<T>(span: Span | undefined, work: Promise<T>): Promise<T> {
  if (span) {
    work.then(
      () => span.end(),
      (error) => span.end(errorTypeOf(error)),
    );
  }
  return work;
}
