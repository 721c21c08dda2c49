import { entriesOfFormat1, FORMAT_1_RECORDS } from "../audit/format-1.ts";
import type { AuditJournal } from "../audit/ports.ts";
import type { Connection } from "./connection.ts";

const ADD_RUNNING = "INSERT INTO audit_running (writer, written_at, entries) VALUES (:writer, :now, :text)";
const DELETE_RUNNING = "DELETE FROM audit_running WHERE writer = :writer";
const SILENT_WRITERS = "SELECT writer FROM audit_running GROUP BY writer HAVING max(written_at) <= :time";
const RECOVER = `INSERT INTO audit_outbox (entries) SELECT entries FROM audit_running WHERE writer IN (${SILENT_WRITERS})`;
const DELETE_RECOVERED = `DELETE FROM audit_running WHERE writer IN (${SILENT_WRITERS})`;
const ADD_BATCH = "INSERT INTO audit_outbox (entries) VALUES (:text)";
const OLDEST_BATCH = "SELECT id, entries FROM audit_outbox ORDER BY id LIMIT 1";
const DELETE_BATCH = "DELETE FROM audit_outbox WHERE id = :id";
// Batches leave in order, so their ids have no gaps.
const COUNT_BATCHES = "SELECT (SELECT max(id) FROM audit_outbox) - (SELECT min(id) FROM audit_outbox) + 1";
const OLDEST_OF_FORMAT_1 = `SELECT id, body FROM records ORDER BY id LIMIT ${FORMAT_1_RECORDS}`;
const DELETE_OF_FORMAT_1 = "DELETE FROM records WHERE id <= :id";

export function createAuditJournal(connection: Connection): AuditJournal {
  const remove = async (sql: string, id: number): Promise<void> =>
    void connection.write(() => connection.run(sql, { id }));
  return {
    async addRunning(writer, text) {
      connection.write(() => connection.run(ADD_RUNNING, { writer, now: Date.now(), text }));
    },
    async commit(writer, running, batches) {
      connection.write(() => {
        connection.run(DELETE_RUNNING, { writer });
        if (running) connection.run(ADD_RUNNING, { writer, now: Date.now(), text: running });
        for (const text of batches) connection.run(ADD_BATCH, { text });
      });
    },
    async recover(silentMs) {
      const time = Date.now() - silentMs;
      if (!connection.row(SILENT_WRITERS, { time })) return;
      connection.write(() => {
        connection.run(RECOVER, { time });
        connection.run(DELETE_RECOVERED, { time });
      });
    },
    async oldestBatch() {
      const row = connection.row<[number, string]>(OLDEST_BATCH, {});
      return row && { entries: JSON.parse(row[1]), remove: () => remove(DELETE_BATCH, row[0]) };
    },
    countBatches: async () => connection.row<[number | null]>(COUNT_BATCHES, {})?.[0] ?? 0,
    async oldestOfFormat1() {
      const rows = connection.rows<[number, Buffer]>(OLDEST_OF_FORMAT_1, {});
      const entries = rows.flatMap(([id, body]) => entriesOfFormat1(id, body.toString()));
      const last = rows.at(-1);
      return last && { entries, remove: () => remove(DELETE_OF_FORMAT_1, last[0]) };
    },
  };
}
