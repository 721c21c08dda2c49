// A preload that makes this system look like a stricter one, to the process and to all that it starts.
// `?namespaces` refuses them as a container runtime's seccomp profile does. `&landlock` removes that too.
import { constants } from "node:os";
import koffi from "koffi";

const UNSHARE = { x64: 272, arm64: 97 }[process.arch];
const LANDLOCK_CREATE_RULESET = 444;
const asked = new URL(import.meta.url).searchParams;

const instruction = (code, skipped, value) => (BigInt(value) << 32n) | BigInt(skipped * 2 ** 24 + code);
const refuse = (call, errno) => [instruction(0x15, 1, call), instruction(0x06, 0, 0x50000 + errno)];
const program = [
  instruction(0x20, 0, 0),
  ...(asked.has("namespaces") ? refuse(UNSHARE, constants.errno.EPERM) : []),
  ...(asked.has("landlock") ? refuse(LANDLOCK_CREATE_RULESET, constants.errno.ENOSYS) : []),
  instruction(0x06, 0, 0x7fff0000),
];

const Filter = koffi.struct({ length: "unsigned short", program: "uint64_t *" });
const prctl = koffi.load(null).func("int prctl(int, ...)");
const zeros = (count) => Array.from({ length: count }, () => ["long", 0]).flat();
const noNewPrivileges = prctl(38, "long", 1, ...zeros(3));
const seccomp = prctl(22, "long", 2, koffi.pointer(Filter), { length: program.length, program }, ...zeros(2));
if (noNewPrivileges !== 0 || seccomp !== 0) throw new Error(`prctl failed with errno ${koffi.errno()}`);
