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
import { WORK_PREFIX } from "./channels.ts";

/** The connection between gateways and workers. Everything on it is sealed with the worker key. */
export interface WorkerBus {
  store: Store;
  sealer: Sealer;
  messages: MessageBus;
  rpc: RpcBus;
}

/** A plain digest, so that a shell or a Helm template can derive it too. */
export function workerKeyOf(secretKey: string): string {
  return hash("sha256", `toolyard-worker-key:${secretKey}`, "hex");
}

export async function openWorkerBus(
  store: Store,
  workerKey: string,
  onError: (error: unknown) => void,
): Promise<WorkerBus> {
  const sealer = createSealer(deriveKey(workerKey, "work"));
  const messages = createMessageBus(store, sealer, { payloadPrefix: `${WORK_PREFIX}parcel:`, onError });
  // `parcel` and `desk` are the stored names of a large payload and of an RPC endpoint.
  return { store, sealer, messages, rpc: await RpcBus.open(messages, `${WORK_PREFIX}desk:`) };
}
