import type { Command } from "commander";
import { lazy, withFileFlags } from "../flags.ts";

export function addGuardianCommands(program: Command): void {
  const guardian = program.command("guardian").description("try the model that approves a node's actions");
  withFileFlags(guardian.command("score"))
    .description("put a model-labelled set of safe and unsafe actions to the guardian; nothing is run")
    .option("--json", "print JSON")
    .action(lazy(() => import("./score.ts"), "score"));
}
