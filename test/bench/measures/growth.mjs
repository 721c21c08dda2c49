import { keysOf, numbersOf, rowsOf, send, startForAbuse, textOfSize } from "../../support/abuses.mjs";
import { figure, table, verdict } from "../figures.mjs";
import { cpuMicroseconds, peakMebibytes, residentMebibytes } from "../usage.mjs";

const withResult = (args) => ["repeat", JSON.stringify(args)];
/** Each gives a tool and its arguments, at a size of 1 or 10. */
const INPUTS = {
  "A text result of 5 and 50 MiB": (size) => withResult(textOfSize(size * 5 * 2 ** 20)),
  "0.2 and 2 million rows": (size) => withResult(rowsOf('{"id":1234567,"name":"a"}', size * 200_000)),
  "2 and 20 million `{}`": (size) => withResult(rowsOf("{}", size * 2_000_000)),
  "49,000 and 490,000 keys": (size) => ["sleep", keysOf(size * 49_000)],
  "78,400 and 784,000 long integers": (size) => ["sleep", numbersOf("12345678901234567890", size * 78_400)],
};

/** Measures whether ten times the input costs more than ten times the time and memory. */
export async function measure({ rounds, signal }) {
  const rows = [];
  const ratios = [];
  for (const [name, inputOf] of Object.entries(INPUTS)) {
    signal.throwIfAborted();
    const [small, large] = [await costOf(inputOf(1), rounds), await costOf(inputOf(10), rounds)];
    const cells = ["ms", "mebibytes"].flatMap((key) => {
      ratios.push(large[key] / small[key]);
      return [figure(small[key]), figure(large[key]), figure(ratios.at(-1), 1)];
    });
    rows.push([name, ...cells]);
  }
  const worst = Math.max(...ratios);
  return [
    table(["", "CPU ms", "ten times", "ratio", "added MiB", "ten times", "ratio"], rows),
    verdict(worst <= 12, "at most 12× the time and memory", `${figure(worst, 1)}×`),
  ];
}

/** Each size has a gateway of its own, since a process keeps memory that it has once needed. */
async function costOf([tool, args], rounds) {
  const { url, colleague: token, gateways, stop } = await startForAbuse("embedded", false);
  const body = Buffer.from(`{"arguments":${args}}`);
  async function call() {
    const { status, text } = await send({ url, token }, `/api/v1/tools/heavy__${tool}/call`, body);
    if (status !== 200) throw new Error(text);
  }
  try {
    const before = residentMebibytes([gateways[0].pid]);
    const [, peak] = await peakMebibytes(gateways[0].pid, call);
    // The time is the gateway's own, since the server's parser is not linear in the number of keys.
    const cpuBefore = cpuMicroseconds([gateways[0].pid]);
    let calls = 0;
    for (const end = Date.now() + 2000; calls < rounds || Date.now() < end; calls++) await call();
    return { ms: (cpuMicroseconds([gateways[0].pid]) - cpuBefore) / calls / 1000, mebibytes: peak - before };
  } finally {
    await stop();
  }
}
