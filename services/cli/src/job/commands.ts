import type { Command } from "commander";
import { asClient } from "../flags.ts";

export function addJobCommands(program: Command): void {
  const job = program.command("job").description("follow and cancel jobs");
  asClient(job.command("list"))
    .description("list jobs, newest first")
    .option("--status <status>", "queued, running, succeeded, failed, cancelled or interrupted")
    .option("--limit <count>", "how many at most (default 100)")
    .option("--json", "print JSON")
    .action(async (_flags, self) => {
      await (await import("./list.ts")).list(self.optsWithGlobals());
    });
  asClient(job.command("wait"))
    .description("wait for a job to end, and print its result")
    .argument("<id>")
    .option("--json", "print the job")
    .action(async (id, _flags, self) => {
      await (await import("./wait.ts")).wait(id, self.optsWithGlobals());
    });
  asClient(job.command("cancel"))
    .description("cancel a job")
    .argument("<id>")
    .action(async (id, _flags, self) => {
      await (await import("./cancel.ts")).cancel(id, self.optsWithGlobals());
    });
}
