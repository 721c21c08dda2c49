import { NUMBER_MARK, STRING_MARK } from "@toolyard/base";

/**
 * The code that gives a script its globals. It runs inside the engine, where the script can interfere with
 * it, so it enforces nothing. Only strings and numbers pass between it and `host`.
 */
export const GLOBALS = String.raw`(host) => {
  const { parse, stringify } = JSON;
  const [NUMBER_MARK, STRING_MARK] = ${JSON.stringify([NUMBER_MARK, STRING_MARK])};
  const pending = new Map();

  function revive(_key, value) {
    if (typeof value !== "string") return value;
    if (value.startsWith(NUMBER_MARK)) return BigInt(value.slice(NUMBER_MARK.length));
    return value.startsWith(STRING_MARK) ? value.slice(STRING_MARK.length) : value;
  }
  function replace(_key, value) {
    if (typeof value === "bigint") return NUMBER_MARK + value;
    if (typeof value !== "object") return value;
    if (value instanceof Promise) throw new TypeError("A promise cannot become JSON. Await it first.");
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return value instanceof Error ? String(value) : value;
  }
  const decode = (json) => (json.includes("\\udead") ? parse(json, revive) : parse(json));
  const encode = (value) => stringify(value, replace) ?? "";

  // QuickJS reports no unhandled rejection. Both await and then read a promise's constructor, which shows that it is handled.
  const unhandled = new Map();
  function watch(promise) {
    if (!(promise instanceof Promise) || Object.hasOwn(promise, "constructor")) return promise;
    let isHandled = false;
    promise.catch((error) => isHandled || unhandled.set(promise, error));
    return Object.defineProperty(promise, "constructor", {
      get() {
        isHandled = true;
        unhandled.delete(promise);
        return Promise;
      },
    });
  }
  const AsyncFunction = (async () => {}).constructor;
  for (const name of ["forEach", "map"]) {
    const native = Array.prototype[name];
    Array.prototype[name] = function (each, self) {
      return native.call(this, each instanceof AsyncFunction ? (...given) => watch(each.apply(self, given)) : each, self);
    };
  }

  // Results hold long integers as BigInt, which the standard function refuses.
  JSON.stringify = (value, replacer, space) => {
    try {
      return stringify(value, replacer, space);
    } catch (error) {
      if (!/BigInt/i.test(error?.message) || replacer) throw error;
      const marked = stringify(value, (_key, inner) => (typeof inner === "bigint" ? NUMBER_MARK + inner : inner), space);
      const [first, ...rest] = marked.split(stringify(NUMBER_MARK).slice(0, -1));
      return first + rest.map((part) => part.replace('"', "")).join("");
    }
  };

  function send(server, name, args, isWhole) {
    // The error is made now, so that its stack has the line of the call.
    const error = new Error();
    return watch(new Promise((resolve, reject) => {
      const id = host.call(stringify([server, String(name), isWhole]), encode(args ?? {}), error.stack);
      pending.set(id, { resolve, reject, error });
    }));
  }
  // Awaiting or printing an object looks up these names, which must not become calls.
  const isName = (key) => typeof key === "string" && key !== "then" && key !== "toJSON";
  const byName = (target, find) => new Proxy(target, { get: (_, key) => (isName(key) ? find(key) : undefined) });
  const serverOrTool = (first) =>
    byName((args) => send(null, first, args, false), (tool) => (args) => send(first, tool, args, false));

  function show(value) {
    try {
      return (typeof value === "object" && !(value instanceof Error) && encode(value)) || String(value);
    } catch {
      return String(value);
    }
  }
  const log = (...values) => void host.log(stringify(values.map(show).join(" ")));

  globalThis.tools = byName({}, serverOrTool);
  globalThis.call = (name, args) => send(null, name, args, true);
  globalThis.readResult = (handle) => send(null, "tool_result", { handle }, false);
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };
  const fail = (error) => host.fail(stringify(show(error)), String(error?.stack));

  return {
    start(script, args) {
      globalThis.args = decode(args);
      script(watch).then((value) => host.finish(encode(value))).catch(fail);
    },
    end() {
      for (const error of unhandled.values()) fail(error);
    },
    resolve(id, json) {
      pending.get(id).resolve(decode(json));
      pending.delete(id);
    },
    reject(id, json) {
      const { reject, error } = pending.get(id);
      reject(Object.assign(error, { name: "ToolError" }, parse(json)));
      pending.delete(id);
    },
  };
}`;
