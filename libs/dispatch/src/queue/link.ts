import { hash } from "node:crypto";
import {
  createMessageBus,
  createSealer,
  deriveKey,
  type MessageBus,
  RpcBus,
  type Sealer,
  type Store,
} from "@toolyard/store";
import { WORK } from "./wire.ts";

/** The key under which gateways leave proof of the worker key, for workers to check theirs against. */
export const WORKER_KEY_CHECK = `${WORK}key-check`;

/** What gateways and workers share. All that passes through it is sealed with the worker key. */
export interface Link {
  store: Store;
  sealer: Sealer;
  mail: MessageBus;
  board: RpcBus;
}

/** A plain digest, so that a shell or a Helm template can derive it too. */
export function workerKeyOf(secretKey: string): string {
  return hash("sha256", `toolyard-worker-key:${secretKey}`, "hex");
}

export async function openLink(
  store: Store,
  workerKey: string,
  onError: (error: unknown) => void,
): Promise<Link> {
  const sealer = createSealer(deriveKey(workerKey, "work"));
  const mail = createMessageBus(store, sealer, { parcelPrefix: `${WORK}parcel:`, onError });
  return { store, sealer, mail, board: await RpcBus.open(mail, `${WORK}desk:`) };
}
