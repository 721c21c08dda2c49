import { closeSync } from "node:fs";
import { declare } from "./libc.ts";

const AF_INET = 2;
const SOCK_DGRAM = 2;
const SIOCSIFFLAGS = 0x8914;
const IFF_UP = 1;

/** Lets the processes of a new network namespace reach each other at 127.0.0.1. */
export function startLoopback(): void {
  const socket = declare("int socket(int, int, int)")(AF_INET, SOCK_DGRAM, 0);
  // A `struct ifreq`, with the interface's name and then its flags.
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeUInt16LE(IFF_UP, 16);
  declare("int ioctl(int, unsigned long, void *)")(socket, SIOCSIFFLAGS, request);
  closeSync(socket);
}
