import { hash } from "node:crypto";
import { type AuditEntry, auditId } from "./entry.ts";

/** How many of format 1's records move at a time. Each holds up to 500 entries. */
export const FORMAT_1_RECORDS = 8;

/** The entries in one record of format 1's log. Their ids follow from the record's, so a move can be repeated. */
export function entriesOfFormat1(recordId: string | number, text: string): AuditEntry[] {
  const { entries }: { entries: Array<Omit<AuditEntry, "id">> } = JSON.parse(text);
  const writer = hash("sha256", String(recordId), "buffer").readUInt32BE();
  return entries.map((entry, index) => ({ id: auditId(entry.time, writer, index), ...entry }));
}
