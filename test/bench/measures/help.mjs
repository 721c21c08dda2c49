import { execFileSync } from "node:child_process";
import { TOOLYARD } from "../../support/home.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { oneByOne } from "../load.mjs";

const TARGET = 3;
const COMMANDS = [
  { name: "`toolyard --help`", args: [TOOLYARD, "--help"] },
  { name: "`node -e 0`", args: ["-e", "0"] },
];

/** Measures how quickly the command starts. */
export async function measure({ rounds }) {
  // A variable such as NODE_EXTRA_CA_CERTS slows both, and would flatter the ratio.
  const run = (args) => execFileSync(process.execPath, args, { env: { PATH: process.env.PATH } });
  const entries = await takeTurns(COMMANDS, rounds, ({ args }) => oneByOne(() => run(args), 1));
  const [ours, bare] = entries.map(({ results }) => median(results));
  return [
    `From start to exit, with no variable but PATH. Medians of ${rounds} × 1 s.`,
    table(
      ["", "median ms", "its range"],
      entries.map(({ name, results }) => [name, figure(median(results), 1), range(results, 1)]),
    ),
    verdict(ours / bare <= TARGET, `at most ${TARGET}× a bare Node`, `${figure(ours / bare, 1)}×`),
  ];
}
