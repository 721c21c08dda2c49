import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { readyOrKilled, start } from "./processes.mjs";
import { provideProgram } from "./programs.mjs";
import { freePort } from "./redis.mjs";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root, so root runs it as nobody. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

// Debian keeps the server's programs off the PATH.
for (const version of existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
  process.env.PATH += delimiter + join(DEBIAN, version, "bin");

/** In CI the tests that need PostgreSQL fail without it, and elsewhere they are skipped. */
export const HAS_POSTGRES = provideProgram("initdb") || Boolean(process.env.CI);

/** A PostgreSQL of its own, on a free port. */
export async function startPostgres() {
  const [dir, port] = [mkdtempSync(join(tmpdir(), "toolyard-postgres-")), await freePort()];
  if (USER.uid) chownSync(dir, USER.uid, USER.gid);
  const options = { ...USER, cwd: dir };
  const setUp = ["-D", dir, "-U", "toolyard", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  execFileSync("initdb", setUp, options);
  let running;
  const postgres = {
    url: `postgres://toolyard:audit-password@127.0.0.1:${port}/postgres`,
    async start() {
      running = start(
        "postgres",
        ["-D", dir, "-p", String(port), "-h", "127.0.0.1", "-k", "", "-F"],
        options,
      );
      await readyOrKilled(running, /ready to accept connections/);
    },
    /** Stops it with no checkpoint, as a crash would. */
    kill: () => running.stop("SIGQUIT"),
    async remove() {
      await postgres.kill();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await postgres.start();
  return postgres;
}
