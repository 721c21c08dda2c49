import { execFileSync, spawnSync } from "node:child_process";
import { TOOLYARD } from "../support/home.mjs";
import { MECHANISMS } from "../support/sandbox.mjs";

const NOBODY = { uid: 65_534, gid: 65_534 };
const IS_ROOT = process.getuid?.() === 0;

function users() {
  if (!IS_ROOT) return [{ user: "a user", ids: {} }];
  const { status } = spawnSync(process.execPath, ["--check", TOOLYARD], { ...NOBODY, cwd: "/" });
  if (status !== 0) throw new Error("Run these tests with a checkout and a Node that every user can read.");
  return [
    { user: "root", ids: {} },
    { user: "a user", ids: NOBODY },
  ];
}

/** Each mechanism with each kind of user. `ids` are options for spawn. */
export const SYSTEMS = MECHANISMS.flatMap((mechanism) => users().map((user) => ({ ...mechanism, ...user })));

/** Gives a folder and all in it to the system's user. */
export function chownTo(folder, { ids }) {
  if (ids.uid !== undefined) execFileSync("chown", ["-hR", `${ids.uid}:${ids.gid}`, folder]);
}
