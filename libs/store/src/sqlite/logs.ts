import { lifetimeOf } from "../lifetime.ts";
import type { LogStore } from "../store.ts";
import type { Connection } from "./connection.ts";

const APPEND = "INSERT INTO records (log, expires_at, body) VALUES (:log, :expiresAt, :body)";
const READ = `
  SELECT id, body FROM records
  WHERE log = :log AND id <= :from AND expires_at > :now
  ORDER BY id DESC LIMIT :limit
`;

/** The append-only logs of the store. */
export function createLogs(connection: Connection): LogStore {
  return {
    async append(log, text, keepMs) {
      const record = { log, expiresAt: Date.now() + lifetimeOf(keepMs), body: Buffer.from(text) };
      connection.write(() => connection.run(APPEND, record));
    },
    async readLog(log, limit, from) {
      const parameters = { log, limit, from: Number(from ?? Number.MAX_SAFE_INTEGER), now: Date.now() };
      const rows = connection.rows<[number, Buffer]>(READ, parameters);
      return rows.map(([id, body]) => ({ id: String(id), text: body.toString() }));
    },
  };
}
