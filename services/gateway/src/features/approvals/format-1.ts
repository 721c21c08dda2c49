import { storedJson } from "@toolyard/base";
import { type ExpiringEntry, moveFormat1, type Sealer, type Store } from "@toolyard/store";
import { approvalsIn, waitsIn } from "./collections.ts";

/** Format 1 kept each approval under a key of its own, with an index entry and a mark while it was pending. */
export function moveApprovalsFromFormat1(store: Store, sealer: Sealer): Promise<void> {
  const [approvals, waits] = [approvalsIn(store, sealer), waitsIn(store)];
  async function saveApproval({ key, value }: ExpiringEntry): Promise<unknown> {
    const text = sealer.open(value, key);
    return text !== undefined && approvals.add(storedJson.parse(text));
  }
  function saveWait({ key, value, expiresAt = 0 }: ExpiringEntry): Promise<unknown> {
    return waits.add({ id: key.slice("approval-open:".length), caller: value, expiresAt });
  }
  return moveFormat1(store, "approvals", [
    { prefix: "approval:", save: saveApproval },
    { prefix: "approval-open:", save: saveWait },
    { prefix: "approval-head:" },
  ]);
}
