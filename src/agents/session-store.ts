import { existsSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';

export interface StoredSession {
  id: string;
  /** Epoch ms of its last change. */
  modifiedAt: number;
}

/** A SQLite database in which an agent keeps its sessions. Each session is read as an append-only log. */
export interface SessionStore {
  /** Matches the names that the agent gives the file. */
  fileNamePattern: RegExp;
  /** The tables that identify a copy with another name. */
  tables: string[];
  getSchemaVersion(database: DatabaseSync): { version: string; isKnown: boolean };
  /** The sessions that changed at or after `since`, oldest first, without those of subagents. */
  listSessions(database: DatabaseSync, since: number): StoredSession[];
  /** Each call of the result yields the session's new records, as JSON for the agent's reader. */
  createCursor(sessionId: string): (database: DatabaseSync) => Iterable<string>;
}

/** A session in a store has the path `DATABASE#SESSION_ID`. */
export const formatStorePath = (databasePath: string, sessionId: string): string => `${databasePath}#${sessionId}`;

export function parseStorePath(path: string): { databasePath: string; sessionId: string } | undefined {
  const [, databasePath, sessionId] = /^(.+\.(?:db|sqlite3?))#([^/]+)$/.exec(path) ?? [];
  return databasePath && sessionId ? { databasePath, sessionId } : undefined;
}

/**
 * Opens a store so that its writer is never blocked: a reader of a write-ahead log blocks nobody. Without that log, no
 * writer has the store open, and `immutable` keeps SQLite from taking locks and from creating the log's files.
 */
export function openStore(path: string): DatabaseSync {
  const url = pathToFileURL(path);
  if (!existsSync(`${path}-wal`)) url.search = 'immutable=1';
  // Loaded on first use, to keep it off the start-up path.
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite');
  return new DatabaseSync(url, { readOnly: true, timeout: 200 });
}

export function listStoredSessions(store: SessionStore, path: string, since: number): StoredSession[] {
  using database = openStore(path);
  return store.listSessions(database, since);
}
