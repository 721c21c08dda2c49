import { spawnSync } from "node:child_process";

const INSIDE = "TOOLYARD_TEST_IN_NAMESPACE";

export const IS_IN_NAMESPACE = INSIDE in process.env;

/** This is `ip link set lo up`, for a machine without iproute2. */
export async function raiseLoopback() {
  const [AF_INET, SOCK_DGRAM, SIOCSIFFLAGS, IFF_UP] = [2, 2, 0x8914, 1];
  const libc = (await import("koffi")).default.load(null);
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeInt16LE(IFF_UP, 16);
  const socket = libc.func("int socket(int, int, int)")(AF_INET, SOCK_DGRAM, 0);
  if (libc.func("int ioctl(int, unsigned long, void *)")(socket, SIOCSIFFLAGS, request) !== 0)
    throw new Error("Loopback could not be brought up in the network namespace.");
}

/** Runs this script again, in a network namespace that has only loopback. */
export function runAgainInNamespace() {
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const { status, error } = spawnSync("unshare", ["--net", ...asRoot, ...process.argv], {
    stdio: "inherit",
    env: { ...process.env, [INSIDE]: "1" },
  });
  if (error) throw new Error("These tests need Linux, with unshare and user namespaces.", { cause: error });
  process.exitCode = status ?? 1;
}
