import type { DatabaseSync } from 'node:sqlite';
import { asArray, asRecord, type JsonRecord } from '../../core/json.js';
import type { SessionStore, StoredSession } from '../session-store.js';

const LATEST_MIGRATION = '20260622202450_simplify_session_input';
/** `session.time_updated` changes only between requests, so it can be this much older than the last part. */
const MAX_STEP_MS = 24 * 3_600_000;

interface Row {
  id: string;
  time_created: number;
  time_updated: number;
  data: string;
}

/** `opencode run` creates its sessions with the `question` tool denied. */
export const isHeadlessSession = (permission: unknown): boolean =>
  asArray(JSON.parse(String(permission)))
    .map(asRecord)
    .some((rule) => rule.permission === 'question' && rule.action === 'deny');

export const store: SessionStore = {
  fileNamePattern: /^opencode(?:-[\w.-]+)?\.db$/,
  tables: ['session', 'message', 'part'],
  getSchemaVersion(database) {
    // Earlier versions keep their migrations in another table.
    const hasMigrations = database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'migration'").get();
    const version = String((hasMigrations && database.prepare('SELECT max(id) AS id FROM migration').get()?.id) ?? 0);
    return { version, isKnown: version <= LATEST_MIGRATION };
  },
  listSessions: (database, since) =>
    database
      .prepare(`
        SELECT * FROM (
          SELECT id, max(time_updated, coalesce((
            SELECT max(time_updated, coalesce((SELECT max(time_updated) FROM part WHERE message_id = message.id), 0))
            FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1
          ), 0)) AS modifiedAt
          FROM session WHERE parent_id IS NULL AND time_updated >= ? ORDER BY time_created
        ) WHERE modifiedAt >= ?`)
      .all(since - MAX_STEP_MS, since) as unknown as StoredSession[],
  createCursor(sessionId) {
    const cursor = new SessionCursor(sessionId);
    return (database) => cursor.read(database).map((record) => JSON.stringify({ ...record, sessionID: sessionId }));
  },
};

/**
 * Converts rows, which are updated in place, to the records of `opencode run --format json`. It adds those that stdout
 * lacks: `stored_session`, `stored_prompt`, and `tool_use` for a call that is still running.
 */
class SessionCursor {
  readonly #sessionId: string;
  #hasHeader = false;
  /** The last message up to which all are complete. */
  #position: [createdAt: number, id: string] = [0, ''];
  /** The keys of the records that were yielded for later messages. */
  readonly #yieldedKeys = new Set<string>();
  #subagentsUpdatedAt: unknown = null;

  constructor(sessionId: string) {
    this.#sessionId = sessionId;
  }

  *read(database: DatabaseSync): Generator<JsonRecord> {
    const session = database
      .prepare(`
        SELECT *, (SELECT max(time_updated) FROM session AS child WHERE child.parent_id = session.id) AS subagents_updated
        FROM session WHERE id = ?`)
      .get(this.#sessionId);
    if (!session) return;
    const { time_created: timestamp, version, directory, permission, subagents_updated: subagentsUpdatedAt } = session;
    if (!this.#hasHeader)
      yield { type: 'stored_session', timestamp, version, directory, interactive: !isHeadlessSession(permission) };
    else if (subagentsUpdatedAt !== this.#subagentsUpdatedAt)
      yield { type: 'reasoning', timestamp: subagentsUpdatedAt, part: {} };
    this.#hasHeader = true;
    this.#subagentsUpdatedAt = subagentsUpdatedAt;
    yield* this.#readMessages(database);
  }

  *#readMessages(database: DatabaseSync): Generator<JsonRecord> {
    const messages = database
      .prepare('SELECT * FROM message WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id')
      .all(this.#sessionId, ...this.#position)
      .map((row) => ({ row: row as unknown as Row, info: asRecord(JSON.parse(String(row.data))) }));
    const selectParts = database.prepare('SELECT * FROM part WHERE message_id = ? ORDER BY id');
    // A reply is requested only after all earlier messages are complete, or have been abandoned by a killed process.
    const lastReplyIndex = messages.findLastIndex(({ info }) => info.role === 'assistant');
    for (const [index, { row, info }] of messages.entries()) {
      const isComplete = index < lastReplyIndex;
      for (const [key, record] of convertMessage(row, info, selectParts.all(row.id) as unknown as Row[])) {
        if (!this.#yieldedKeys.has(key)) yield record;
        if (isComplete) this.#yieldedKeys.delete(key);
        else this.#yieldedKeys.add(key);
      }
      if (isComplete) this.#position = [row.time_created, row.id];
    }
  }
}

/** Yields the records of a message so far, each with a key that is the same in a later call. */
function* convertMessage(row: Row, info: JsonRecord, partRows: Row[]): Generator<[string, JsonRecord]> {
  const parts = partRows.map(({ id, data, time_updated: timestamp }) => ({
    id,
    timestamp,
    part: { ...asRecord(JSON.parse(data)), id, messageID: row.id } as JsonRecord,
  }));
  if (info.role !== 'assistant') {
    const isPrompt = parts.some(({ part }) => part.type !== 'compaction' && part.ignored !== true);
    if (isPrompt) yield [row.id, { type: 'stored_prompt', timestamp: row.time_created }];
    return;
  }
  // The summary of a compaction is not the agent's final message.
  if (info.summary === true) return;
  const finishIndex = parts.findLastIndex(({ part }) => part.type === 'step-finish');
  for (const [index, { id, timestamp, part }] of parts.entries()) {
    if (part.type === 'tool') {
      const state = asRecord(part.state);
      if (state.status === 'pending') continue;
      const running = { ...part, state: { status: 'running', input: state.input } };
      yield [`${id} start`, { type: 'tool_use', timestamp: asRecord(state.time).start ?? timestamp, part: running }];
      if (state.status !== 'running') yield [id, { type: 'tool_use', timestamp, part }];
    } else if (part.type !== 'text' || asRecord(part.time).end !== undefined || index < finishIndex)
      yield [id, { type: part.type, timestamp, part }];
  }
  if (info.error) yield [row.id, { type: 'error', timestamp: row.time_updated, error: info.error }];
}
