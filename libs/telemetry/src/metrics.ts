import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

export type { Counter, Histogram };

const PREFIX = "toolyard_";
const MAX_SERVERS = 200;
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600];
/** Gauges of prom-client's that are named as counters, which Prometheus's linter refuses. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

type Reading<Label extends string> = [labels: Record<Label, string>, value: number];

/** One process's metrics. Each part declares its own, and two that declare the same share it. */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  readonly #registry = new Registry();
  readonly #servers = new Set<string>();

  /** Adds CPU, memory, descriptors and the event loop. */
  watchProcess(): void {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
    for (const name of MISNAMED) this.#registry.removeSingleMetric(name);
  }

  counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    return this.#register(name, (base) => new Counter({ ...base, help, labelNames }));
  }

  seconds<Label extends string>(name: string, help: string, labelNames: Label[]): Histogram<Label> {
    return this.#register(name, (base) => new Histogram({ ...base, help, labelNames, buckets: BUCKETS }));
  }

  gauge<Label extends string>(name: string, help: string, labelNames: Label[]): Gauge<Label> {
    return this.#register(name, (base) => new Gauge({ ...base, help, labelNames }));
  }

  /** A gauge that is read at each scrape. Readings with the same labels are added up. */
  observe<Label extends string = never>(
    name: string,
    help: string,
    labelNames: Label[],
    read: () => number | Reading<Label>[] | Promise<number>,
  ): void {
    async function collect(this: Gauge<Label>): Promise<void> {
      // A gauge that cannot be read, as in an outage of the store, must not fail the whole scrape.
      const readings = await Promise.resolve(read()).catch(() => Number.NaN);
      this.reset();
      if (typeof readings === "number") this.set(readings);
      else for (const [labels, value] of readings) this.inc(labels, value);
    }
    this.#register(name, (base) => new Gauge({ ...base, help, labelNames, collect }));
  }

  /** A server's label. Nodes, which members name, share one, and so do servers past the limit. */
  labelOf({ name, node }: { name: string; node?: unknown }): string {
    if (node) return "(nodes)";
    if (this.#servers.size < MAX_SERVERS) this.#servers.add(name);
    return this.#servers.has(name) ? name : "(other)";
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }

  #register<Metric>(name: string, create: (base: { name: string; registers: Registry[] }) => Metric): Metric {
    // A name is only ever declared as one kind.
    const earlier = this.#registry.getSingleMetric(PREFIX + name) as Metric | undefined;
    return earlier ?? create({ name: PREFIX + name, registers: [this.#registry] });
  }
}
