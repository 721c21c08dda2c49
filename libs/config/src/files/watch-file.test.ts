import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchFile } from "../index.ts";
import { scratchPath } from "./scratch.fixture.ts";

function watch(file: string) {
  const onChange = vi.fn();
  const stop = watchFile(file, onChange);
  onTestFinished(stop);
  return { stop, changes: () => onChange.mock.calls.length };
}

test("creation in a new folder, a burst of writes, a rename and deletion each fire once", async () => {
  const file = scratchPath("later", "mcp.json");
  const { changes } = watch(file);

  mkdirSync(dirname(file));
  writeFileSync(file, "1");
  await expect.poll(changes).toBe(1);

  for (const text of ["2", "3", "4"]) writeFileSync(file, text);
  await expect.poll(changes).toBe(2);

  writeFileSync(`${file}.new`, "5");
  renameSync(`${file}.new`, file);
  await expect.poll(changes).toBe(3);

  rmSync(file);
  await expect.poll(changes).toBe(4);
});

test("a ConfigMap's symlink swap fires", async () => {
  const mount = scratchPath();
  for (const version of ["v1", "v2"]) {
    mkdirSync(join(mount, version));
    writeFileSync(join(mount, version, "mcp.json"), version);
  }
  symlinkSync("v1", join(mount, "..data"));
  symlinkSync("..data/mcp.json", join(mount, "mcp.json"));
  const { changes } = watch(join(mount, "mcp.json"));

  symlinkSync("v2", join(mount, "..data_tmp"));
  renameSync(join(mount, "..data_tmp"), join(mount, "..data"));
  await expect.poll(changes).toBe(1);
});

test("a stopped watch and an untouched file stay silent", async () => {
  const file = scratchPath("mcp.json");
  const stopped = watch(file);
  const untouched = watch(scratchPath("other.json"));
  const running = watch(file);
  stopped.stop();

  writeFileSync(file, "1");
  await expect.poll(running.changes).toBe(1);
  expect([stopped.changes(), untouched.changes()]).toEqual([0, 0]);
});

test("watching does not keep the process alive", () => {
  const before = process.getActiveResourcesInfo();
  watch(scratchPath("mcp.json"));
  expect(process.getActiveResourcesInfo()).toEqual(before);
});
