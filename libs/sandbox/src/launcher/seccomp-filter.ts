import { constants } from "node:os";
import { LANDLOCK_ABI } from "../landlock-abi.ts";

const { EACCES, ENOSYS, EPERM } = constants.errno;

// Classic BPF, and the layout of `struct seccomp_data`.
const LOAD = 0x20;
const IF_EQUAL = 0x15;
const IF_AT_LEAST = 0x35;
const RETURN = 0x06;
const NUMBER = 0;
const ARCH = 4;
const FIRST_ARGUMENT = 16;
const ALLOW = 0x7fff0000;
const FAIL = 0x00050000;
/** On x64, calls of the x32 interface have numbers from here up. */
const X32_CALLS = 0x40000000;

const AF_UNIX = 1;
const AF_NETLINK = 16;
const PIDFD_SEND_SIGNAL = 424;
const IO_URING_SETUP = 425;

/** `signals` are tkill, tgkill, rt_sigqueueinfo and rt_tgsigqueueinfo. */
const PROCESSORS = {
  x64: { arch: 0xc000003e, socket: 41, truncate: 76, kill: 62, signals: [200, 234, 129, 297] },
  arm64: { arch: 0xc00000b7, socket: 198, truncate: 45, kill: 129, signals: [130, 131, 138, 240] },
};

/** A jump skips that many instructions. */
type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

export interface FilterInput {
  abi: number;
  network: boolean;
  pid: number;
  parentPid: number;
}

/** A seccomp program that refuses what this version of Landlock cannot, or undefined if there is nothing. */
export function seccompFilter({ abi, network, pid, parentPid }: FilterInput): Buffer | undefined {
  const calls = process.arch === "arm64" ? PROCESSORS.arm64 : PROCESSORS.x64;
  const checks: Instruction[] = [];
  if (!network) {
    // A socket file can lead to a proxy or a daemon, so those are allowed only where Landlock checks them.
    const families = abi >= LANDLOCK_ABI.socketFiles ? [AF_UNIX, AF_NETLINK] : [AF_NETLINK];
    checks.push(...on(calls.socket, allowOnly(families)), ...on(IO_URING_SETUP, [fail(ENOSYS)]));
  }
  if (abi < LANDLOCK_ABI.truncate) checks.push(...on(calls.truncate, [fail(EACCES)]));
  if (abi < LANDLOCK_ABI.scopes) {
    for (const call of [calls.kill, ...calls.signals])
      checks.push(...on(call, protectOlderProcesses(pid, parentPid)));
    checks.push(...on(PIDFD_SEND_SIGNAL, [fail(ENOSYS)]));
  }
  if (checks.length === 0) return undefined;
  return assemble([
    // Another processor's calls have other numbers, and would pass every check.
    [LOAD, 0, 0, ARCH],
    [IF_EQUAL, 1, 0, calls.arch],
    fail(ENOSYS),
    [LOAD, 0, 0, NUMBER],
    [IF_AT_LEAST, 0, 1, X32_CALLS],
    fail(ENOSYS),
    ...checks,
    allow(),
  ]);
}

const allow = (): Instruction => [RETURN, 0, 0, ALLOW];
const fail = (errno: number): Instruction => [RETURN, 0, 0, FAIL | errno];

/** `body` must return on every path. */
function on(call: number, body: Instruction[]): Instruction[] {
  return [[IF_EQUAL, 0, body.length, call], ...body];
}

function allowOnly(values: number[]): Instruction[] {
  const matches = values.map((value, index): Instruction => [IF_EQUAL, values.length - index, 0, value]);
  return [[LOAD, 0, 0, FIRST_ARGUMENT], ...matches, fail(EACCES), allow()];
}

/**
 * A filter cannot tell which processes are this one's descendants, but they have higher pids. It refuses
 * the parent, every lower pid, their groups (which are the negative pids), and -1, which is everyone.
 */
function protectOlderProcesses(pid: number, parentPid: number): Instruction[] {
  return [
    [LOAD, 0, 0, FIRST_ARGUMENT],
    [IF_EQUAL, 5, 0, 0],
    [IF_EQUAL, 3, 0, parentPid],
    [IF_EQUAL, 2, 0, -parentPid >>> 0],
    [IF_AT_LEAST, 0, 1, pid],
    [IF_AT_LEAST, 0, 1, (-pid >>> 0) + 1],
    fail(EPERM),
    allow(),
  ];
}

function assemble(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([code, ifTrue, ifFalse, value], index) => {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(value, index * 8 + 4);
  });
  return bytes;
}
