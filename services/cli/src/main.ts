#!/usr/bin/env node
import { CommanderError } from "commander";
import { ExitCode, exitCodeFor, Interrupted, UsageError } from "./output/exit.ts";
import { createProgram } from "./program.ts";

// `toolyard mcp list | head -1` closes our output early, which is not a failure.
process.stdout.on("error", (error) => {
  if (error.code !== "EPIPE") throw error;
});

// Other processes can read a command line, even from some sandboxes. Setting the title overwrites it.
if (process.argv.some((word) => /^--(?:[a-z]+-)?token\b|^(?:--redis=)?rediss?:\/\/.*@/.test(word)))
  process.title = "toolyard";

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitCode.done : ExitCode.usage;
  } else if (error instanceof Interrupted) {
    process.kill(process.pid, error.signal);
    // The first process of a container is immune to it.
    process.exitCode = ExitCode.failed;
  } else {
    const { printStderr } = await import("./output/print.ts");
    printStderr(`error: ${error instanceof Error ? error.message : error}`);
    process.exitCode = error instanceof UsageError ? ExitCode.usage : exitCodeFor(Object(error).code);
  }
}

// A start-up that failed half-way leaves handles open, so we exit rather than wait, once output is written.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
process.exit();
