import { hash } from "node:crypto";
import { Switchboard } from "@toolyard/protocol";
import { createMail, createSealer, deriveKey, type Mail, type Sealer, type Store } from "@toolyard/store";
import { WORK } from "./wire.ts";

/** The key under which gateways leave proof of the worker key, for workers to check theirs against. */
export const WORKER_KEY_CHECK = `${WORK}key-check`;

/** What gateways and workers share. All that passes through it is sealed with the worker key. */
export interface Link {
  store: Store;
  sealer: Sealer;
  mail: Mail;
  board: Switchboard;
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
  const mail = createMail(store, sealer, { parcelPrefix: `${WORK}parcel:`, onError });
  return { store, sealer, mail, board: await Switchboard.open(mail, `${WORK}desk:`) };
}
