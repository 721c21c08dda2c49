import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { succeed } from "./local-runtime.mjs";
import { tool } from "./set-up.mjs";

export const CHART = join(ROOT, "helm/toolyard");

export function valuesFile(values) {
  const file = scratch()("values.json");
  writeFileSync(file, JSON.stringify(values));
  return ["--values", file];
}

/** The objects of a release named `yard`. */
export async function render(values) {
  const text = await succeed(tool("helm"), ["template", "yard", CHART, ...valuesFile(values)]);
  return parseAllDocuments(text).map((document) => document.toJS());
}
