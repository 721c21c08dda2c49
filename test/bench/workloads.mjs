import { fileURLToPath } from "node:url";
import { reference } from "../support/servers.mjs";

// A workload is a server with an `echo` tool, and the text that it must answer a message with.

const ECHO_SERVER = fileURLToPath(new URL("programs/echo-server.mjs", import.meta.url));

export function echoOf(resultBytes) {
  return {
    server: { command: process.execPath, args: [ECHO_SERVER, String(resultBytes)] },
    answerTo: (message) => message.padEnd(resultBytes, "."),
  };
}

export const kibibyteEcho = echoOf(1024);

export const referenceEcho = {
  server: reference("everything"),
  answerTo: (message) => `Echo: ${message}`,
};
