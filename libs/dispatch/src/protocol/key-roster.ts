import { deriveKey, type Store, StoreError, update } from "@toolyard/store";
import { WORK_PREFIX } from "./channels.ts";
import type { WorkerKeys } from "./worker-bus.ts";

// The roster has a line for each combination of a role and keys that a process has started with. A process
// stays subscribed to its line's channel, which shows whether the combination is still in use.
const ROSTER = `${WORK_PREFIX}key-roster`;
const MAX_LINES = 100;

/** A line's words are the role and the ids of its keys, of which the first is the one that it seals with. */
type Member = string[];

/** Lists this process's keys. Rejects if it and a running process could not read each other's messages. */
export async function joinKeyRoster(
  store: Store,
  role: "gateway" | "worker",
  keys: WorkerKeys,
): Promise<void> {
  const self = [role, ...keys.map(idOf)];
  const line = self.join(" ");
  await store.subscribe(channelOf(self), () => {});
  await update(store, ROSTER, (stored) =>
    [...linesIn(stored).filter((other) => other !== line), line].slice(-MAX_LINES).join("\n"),
  );
  const running = await runningMembers(store);
  const gateways = running.filter(isGateway);
  const strangers = running.filter((other) => !canTalk(self, other));
  if (role === "worker") {
    if (!strangers.some(isGateway)) return;
    throw new StoreError(
      'TOOLYARD_WORKER_KEY does not go with the gateways\' secret key. "toolyard worker key", with TOOLYARD_SECRET_KEY set, prints the right one. During a rotation, every process must accept the new key before any seals with it.',
    );
  }
  // A worker that no gateway can use is no obstacle. It is replaced after a rotation with a stop.
  const obstacles = strangers.filter((other) => gateways.some((gateway) => canTalk(gateway, other)));
  if (obstacles.length === 0) return;
  throw new StoreError(
    `This gateway and a running ${obstacles.some(isGateway) ? "gateway" : "worker"} could not read each other's messages. To rotate the key, first restart every gateway with the new key in TOOLYARD_SECRET_KEY_NEXT, and every worker with TOOLYARD_WORKER_KEY_NEXT. Or stop every gateway first.`,
  );
}

/** Whether a running process that accepts the current key still seals with the previous one. */
export async function isStillSealing(store: Store, previous: string, current: string): Promise<boolean> {
  return (await runningMembers(store)).some(
    ([, sealsWith, ...accepted]) => sealsWith === idOf(previous) && accepted.includes(idOf(current)),
  );
}

async function runningMembers(store: Store): Promise<Member[]> {
  const members = linesIn(await store.get(ROSTER)).map((line) => line.split(" "));
  const isRunning = await Promise.all(members.map((member) => store.publish(channelOf(member), "")));
  return members.filter((_, index) => isRunning[index]);
}

function canTalk([, ...ours]: Member, [, ...theirs]: Member): boolean {
  return ours.includes(theirs[0] ?? "") && theirs.includes(ours[0] ?? "");
}

function isGateway([role]: Member): boolean {
  return role === "gateway";
}

function linesIn(stored: string | undefined): string[] {
  return stored?.split("\n", MAX_LINES) ?? [];
}

function channelOf(member: Member): string {
  return `${ROSTER}:${member.join(":")}`;
}

function idOf(workerKey: string): string {
  return deriveKey(workerKey, "id").toString("hex", 0, 8);
}
