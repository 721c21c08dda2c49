import type { Command } from "commander";
import { apiCommand, lazy } from "../flags.ts";

export function addJobCommands(program: Command): void {
  const job = program.command("job").description("follow and cancel jobs");
  apiCommand(job, "list", "list jobs, newest first")
    .option("--status <status>", "queued, running, succeeded, failed, cancelled or interrupted")
    .option("--limit <count>", "how many at most (default 100)")
    .option("--json", "print JSON")
    .action(lazy(() => import("./job.ts"), "list"));
  apiCommand(job, "wait <id>", "wait for a job to end, and print its result")
    .option("--json", "print the job")
    .action(lazy(() => import("./wait.ts"), "wait"));
  apiCommand(job, "cancel <id>", "cancel a job").action(lazy(() => import("./job.ts"), "cancel"));
}
