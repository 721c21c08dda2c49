import type { Problems } from "./to-json.ts";

/** Moves to the first field that cannot be sent, which may be out of sight. */
export function focusProblem(problems: Problems): void {
  const [path = ""] = problems.keys();
  const element = document.getElementById(path);
  element?.scrollIntoView({ block: "center" });
  element?.focus();
}
