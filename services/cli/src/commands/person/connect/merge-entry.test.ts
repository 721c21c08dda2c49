import { expect, test } from "vitest";
import { mergeEntry } from "./merge-entry.ts";

const BY_URL = {
  url: "old",
  timeout: 5,
  trust: true,
  headers: { authorization: "Bearer old", "X-Team": "a" },
};
const BY_COMMAND = {
  command: "old",
  args: ["a"],
  env: { TOOLYARD_TOKEN: "old", NODE_EXTRA_CA_CERTS: "ca.pem" },
};

test.each([
  [BY_URL, { url: "new", timeout: 60 }, { url: "new", timeout: 5, trust: true, headers: { "X-Team": "a" } }],
  [{ url: "old", headers: { Authorization: "Bearer old" } }, { url: "new" }, { url: "new" }],
  [BY_URL, { command: "new" }, { command: "new", timeout: 5, trust: true }],
  [BY_COMMAND, { url: "new" }, { url: "new" }],
  [
    BY_COMMAND,
    { command: "new", env: { TOOLYARD_TOKEN: "new" } },
    { command: "new", env: { TOOLYARD_TOKEN: "new", NODE_EXTRA_CA_CERTS: "ca.pem" } },
  ],
])("%j, connected again as %j, keeps its user's settings and no earlier token", (earlier, entry, merged) => {
  expect(mergeEntry(earlier, entry)).toEqual(merged);
});
