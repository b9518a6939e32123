import type { SessionStore, StoredSession } from '../session-store.js';

export const STORE_NAME = 'openclaw-agent.sqlite';
const LATEST_SCHEMA_VERSION = 23;
/** Twice the size limit that the schema sets. */
const MAX_EVENT_BYTES = 8 * 2 ** 20;

/** Each row of `transcript_events` is one line of the session file that earlier versions wrote. */
export const store: SessionStore = {
  fileNamePattern: /^openclaw-agent\.sqlite$/,
  tables: ['transcript_events', 'session_windows'],
  getSchemaVersion(database) {
    const version = Number(database.prepare('PRAGMA user_version').get()?.user_version);
    return { version: String(version), isKnown: version <= LATEST_SCHEMA_VERSION };
  },
  listSessions: (database, since) =>
    database
      .prepare(`
        SELECT * FROM (
          SELECT session_id AS id, (
            SELECT created_at FROM transcript_events WHERE session_id = windows.session_id ORDER BY seq DESC LIMIT 1
          ) AS modifiedAt
          FROM session_windows AS windows WHERE spawned_by IS NULL ORDER BY created_at
        ) WHERE modifiedAt >= ?`)
      .all(since) as unknown as StoredSession[],
  createCursor(sessionId) {
    let lastSequenceNumber = -1;
    return function* (database) {
      const rows = database.prepare('SELECT * FROM transcript_events WHERE session_id = ? AND seq > ? ORDER BY seq');
      for (const { seq, event_json: json, event_zstd: frame } of rows.iterate(sessionId, lastSequenceNumber)) {
        const line = typeof json === 'string' ? json : decompress(frame as Uint8Array);
        lastSequenceNumber = Number(seq);
        yield line;
      }
    };
  },
};

const decompress = (frame: Uint8Array): string =>
  process.getBuiltinModule('node:zlib').zstdDecompressSync(frame, { maxOutputLength: MAX_EVENT_BYTES }).toString();
