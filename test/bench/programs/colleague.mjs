// Calls a tool 50 times a second, answered or not, until its input ends. It then prints each call's status and time.
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../../support/abuses.mjs";

const [url, token] = process.argv.slice(2);
const call = () => send({ url, token }, "/api/v1/tools/team__sleep/call", {});
const calls = [];
await call();
console.error("Ready");
for (process.stdin.resume(); !process.stdin.readableEnded; await sleep(20)) calls.push(call());
console.log(JSON.stringify((await Promise.all(calls)).map(({ status, ms }) => ({ status, ms }))));
