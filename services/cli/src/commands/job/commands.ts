import type { Command } from "commander";
import { apiCommand, lazy } from "../flags.ts";

export function addJobCommands(program: Command): void {
  const job = program.command("job").description("follow, answer, cancel and delete jobs");
  apiCommand(job, "list", "list jobs, newest first")
    .option("--status <status>", "queued, running, succeeded, failed, cancelled, interrupted or finished")
    .option("--user <name>", "only this owner's")
    .option("--client <text>", "only from clients with this in their name, or from this address")
    .option("--server <name>", "only on this server")
    .option("--tool <name>", "only of this tool")
    .option("--since <time>", "a date, a time with its zone, or an age such as 24h")
    .option("--until <time>", "the same")
    .option("--limit <count>", "how many at most (default 100)")
    .option("--json", "print JSON")
    .action(lazy(() => import("./job.ts"), "list"));
  apiCommand(job, "wait <id>", "wait for a job to end, and print its result")
    .option("--json", "print the job")
    .action(lazy(() => import("./wait.ts"), "wait"));
  apiCommand(
    job,
    "answer <id> [values...]",
    "answer the question that a job's server has asked, as key=value or JSON",
  )
    .option("--question <id>", "which question, if there are several")
    .option("--decline", "decline to answer")
    .action(lazy(() => import("./answer.ts"), "answer"));
  apiCommand(job, "cancel [id]", "cancel a job, or many")
    .option("--user <name>", "every unfinished job of this owner")
    .option("--all", "every unfinished job that you can list, which for an admin is everyone's")
    .action(lazy(() => import("./job.ts"), "cancel"));
  apiCommand(job, "delete [id]", "delete a finished job with its result, or many")
    .option("--user <name>", "every finished job of this owner")
    .option("--all", "every finished job that you can list, which for an admin is everyone's")
    .action(lazy(() => import("./job.ts"), "remove"));
}
