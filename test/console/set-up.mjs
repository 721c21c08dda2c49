import { spawnSync } from "node:child_process";
import { provideProgram } from "../support/programs.mjs";

const NO_BROWSER =
  "There is no Chromium for the tests. Install it, or name a Chrome with TOOLYARD_TEST_CHROMIUM.";
/** The headless shell comes first, since it takes about a third less time. */
const BROWSERS = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const find = () =>
  BROWSERS.map((name) => spawnSync("which", [name], { encoding: "utf8" }).stdout?.trim()).find(Boolean);

export function setup() {
  const path =
    process.env.TOOLYARD_TEST_CHROMIUM ?? find() ?? (provideProgram("chromium-headless-shell") && find());
  if (!path) throw new Error(NO_BROWSER);
  process.env.TOOLYARD_TEST_CHROMIUM = path;
}
