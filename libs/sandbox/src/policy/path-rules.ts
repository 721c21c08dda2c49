import { dirname } from "node:path";
import { accessAt, isLess } from "./access.ts";
import type { Access, PathRule } from "./plan.ts";
import { isWithin, realPathOf } from "./real-path.ts";

/** Builds a policy's paths. Each step overrides the steps before it. */
export class PathRules {
  #rules: PathRule[];

  constructor(everywhere: Access) {
    this.#rules = [{ path: "/", access: everywhere }];
  }

  /** Gives at least this access to the paths and all below them, and shows the links that lead there. */
  allow(paths: string[], access: Access): this {
    for (const { path, links } of paths.map(realPathOf)) {
      for (const link of links) {
        if (accessAt(this.#rules, link.path) === "none") this.#set({ ...link, access: "read" });
      }
      this.allowReal(path, access);
    }
    return this;
  }

  /** Follows no link, so it is safe for a path that a running process could swap for one. */
  allowReal(path: string, access: Access): this {
    this.#change(path, access, (old) => isLess(old, access));
    return this;
  }

  /** Leaves at most this access to the paths and all below them, and protects the links that lead there. */
  limit(paths: string[], access: Access): this {
    for (const { path, links } of paths.map(realPathOf)) {
      for (const link of links) {
        if (accessAt(this.#rules, link.path) === "write") this.#set({ ...link, access: "read" });
      }
      this.#change(path, access, (old) => isLess(access, old));
    }
    return this;
  }

  /** The present rules for a folder and all below it. */
  within(folder: string): PathRule[] {
    const { path } = realPathOf(folder);
    const below = this.#rules.filter((rule) => isWithin(rule.path, path) && !rule.link);
    return [{ path, access: accessAt(this.#rules, path) }, ...below];
  }

  /** Leaves out each rule that only repeats its parent's. */
  list(): PathRule[] {
    return this.#rules.filter(
      ({ path, access }) => path === "/" || access !== accessAt(this.#rules, dirname(path)),
    );
  }

  #change(path: string, access: Access, applies: (old: Access) => boolean): void {
    this.#rules = this.#rules.map((rule) =>
      isWithin(rule.path, path) && applies(rule.access) ? { ...rule, access } : rule,
    );
    if (applies(accessAt(this.#rules, path))) this.#set({ path, access });
  }

  #set(rule: PathRule): void {
    const index = this.#rules.findIndex(({ path }) => path.length > rule.path.length);
    this.#rules.splice(index === -1 ? this.#rules.length : index, 0, rule);
  }
}
