// Confines a launch with the library, and says on descriptor 3 what came of it. Then it runs the launch on
// its own standard streams. It is a program so that it can run as any user, and with namespaces forbidden.
import { spawn } from "node:child_process";
import { closeSync, writeSync } from "node:fs";
import { SandboxError, ServerSandbox } from "@toolyard/sandbox";

const { options, launch, server, earlier, starts } = JSON.parse(process.argv[2]);
const sandbox = new ServerSandbox(options);
const report = (outcome) => {
  writeSync(3, `${JSON.stringify({ support: sandbox.support, ...outcome })}\n`);
  closeSync(3);
};

try {
  if (earlier) sandbox.confine(earlier, { name: "earlier", hiddenFiles: [] });
  const confined = server === false ? launch : sandbox.confine(launch, server);
  const { command, args, env, cwd } = confined;
  const child = starts ? spawn(command, args, { env, cwd, stdio: "inherit", detached: true }) : undefined;
  report({ launch: confined, pid: child?.pid });
  process.on("SIGTERM", () => process.kill(-child.pid, "SIGTERM"));
  child?.on("exit", (code, signal) => {
    process.exitCode = code ?? 0;
    if (signal) writeSync(2, `ended by ${signal}`);
  });
} catch (error) {
  if (!(error instanceof SandboxError)) throw error;
  report({ error: error.message });
}
