import { expect, onTestFinished, test, vi } from "vitest";
import { DirectRoutes } from "./direct-routes.ts";
import { WorkerRegistry } from "./worker-registry.ts";

function poolOf(...workers: string[]) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const registry = new WorkerRegistry(() => {});
  const beat = (worker: string, more = {}) =>
    registry.recordHeartbeat({ worker, pool: "default", takesDirectCalls: true, ...more });
  for (const worker of workers) beat(worker);
  const routes = new DirectRoutes(registry);
  const route = (name = "s", tried = new Set<string>()) => routes.toAny({ pool: "default", name }, tried);
  /** The worker of a call that ends at once. */
  function call(name?: string): string | undefined {
    const chosen = route(name);
    chosen?.release();
    return chosen?.worker;
  }
  return { routes, beat, route, call };
}

test("each server's calls take turns among idle workers, and avoid a busy one", () => {
  const { route, call } = poolOf("a", "b");

  expect([call("s"), call("t"), call("s"), call("t")]).toEqual(["a", "a", "b", "b"]);

  expect(route()?.worker).toBe("a");
  expect([call(), call()]).toEqual(["b", "b"]);
});

test("a worker that has been silent for a second gets no call until it is heard again", () => {
  const { routes, beat, call } = poolOf("frozen", "live");

  vi.advanceTimersByTime(1000);
  beat("live");

  expect([call(), call()]).toEqual(["live", "live"]);
  expect(routes.to("frozen", new Set())).toBeUndefined();
  beat("frozen");
  expect([call(), call()]).toContain("frozen");
});

test("a call goes neither to another pool nor to a worker of an older release", () => {
  const { beat, call } = poolOf();

  beat("elsewhere", { pool: "files" });
  beat("older", { takesDirectCalls: undefined });

  expect(call()).toBeUndefined();
});

test("a call that is declined tries one other worker, and is then left to the queue", () => {
  const { route } = poolOf("a", "b", "c");
  const tried = new Set<string>();

  const [first, second, third] = [1, 2, 3].map(() => route("s", tried)?.worker);

  expect([first, second, third]).toEqual(["a", "c", undefined]);
});
