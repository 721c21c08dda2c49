// Prints the launch that the library makes of a request. It is a program so that it can run as any user,
// and with namespaces forbidden.
import { readFileSync } from "node:fs";
import { SandboxError, ServerSandbox } from "@toolyard/sandbox";

const { options, launch, server } = JSON.parse(readFileSync(0, "utf8"));
const sandbox = new ServerSandbox(options);
try {
  console.log(JSON.stringify({ support: sandbox.support, launch: sandbox.confine(launch, server) }));
} catch (error) {
  if (!(error instanceof SandboxError)) throw error;
  console.log(JSON.stringify({ support: sandbox.support, error: error.message }));
}
// Its temporary folders last as long as it does.
process.on("SIGTERM", () => process.exit());
setInterval(() => {}, 60_000);
