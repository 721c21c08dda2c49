import type { Command } from "commander";
import { apiCommand, jsonCommand, lazy } from "../flags.ts";

export function addSearchCommands(program: Command): void {
  const search = program
    .command("search")
    .description("see how well tools are found, and forget past searches");
  const load = () => import("./search.ts");
  jsonCommand(search, "stats", "count everyone's searches, and the rank of the tool that was then called")
    .option("--days <count>", "how many days in UTC, with today (default 7)")
    .action(lazy(load, "stats"));
  apiCommand(search, "forget", "forget what the search has learnt from you")
    .option("--user <name>", "from this person instead")
    .option("--all", "from everyone")
    .action(lazy(load, "forget"));
}
