import { expect, test } from "vitest";
import { defaultPaths } from "../index.ts";

test("paths follow the XDG variables", () => {
  expect(defaultPaths({ HOME: "/h", XDG_CONFIG_HOME: "/c", XDG_DATA_HOME: "/d" })).toEqual({
    servers: "/c/toolyard/mcp.json",
    settings: "/c/toolyard/config.yaml",
    dataDir: "/d/toolyard",
  });
});

test("an empty or relative variable falls back to the home folder", () => {
  expect(defaultPaths({ HOME: "/h", XDG_CONFIG_HOME: "", XDG_DATA_HOME: "data" })).toMatchObject({
    servers: "/h/.config/toolyard/mcp.json",
    dataDir: "/h/.local/share/toolyard",
  });
});
