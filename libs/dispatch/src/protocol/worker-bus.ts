import { hash } from "node:crypto";
import {
  BlobVault,
  createMessageBus,
  createSealer,
  deriveKey,
  type MessageBus,
  RpcBus,
  type Sealer,
  type Store,
  withFallbacks,
} from "@toolyard/store";
import { WORK_PREFIX } from "./channels.ts";

/** The connection between gateways and workers. Everything on it is sealed with the worker key. */
export interface WorkerBus {
  store: Store;
  sealer: Sealer;
  /** Holds durable calls' outcomes. */
  blobs: BlobVault;
  messages: MessageBus;
  rpc: RpcBus;
}

/** A plain digest, so that a shell or a Helm template can derive it too. */
export function workerKeyOf(secretKey: string): string {
  return hash("sha256", `toolyard-worker-key:${secretKey}`, "hex");
}

/** A process seals with the first of its worker keys. During a rotation, it also accepts the others. */
export type WorkerKeys = [current: string, ...accepted: string[]];

export function workerSealerOf(workerKey: string): Sealer {
  return createSealer(deriveKey(workerKey, "work"));
}

export async function openWorkerBus(
  store: Store,
  [current, ...accepted]: WorkerKeys,
  onError: (error: unknown) => void,
): Promise<WorkerBus> {
  const sealer = withFallbacks(workerSealerOf(current), accepted.map(workerSealerOf));
  const messages = createMessageBus(store, sealer, { payloadPrefix: `${WORK_PREFIX}parcel:`, onError });
  // `parcel` and `desk` are the stored names of a large payload and of an RPC endpoint.
  return {
    store,
    sealer,
    blobs: new BlobVault(store, sealer),
    messages,
    rpc: await RpcBus.open(messages, `${WORK_PREFIX}desk:`),
  };
}
