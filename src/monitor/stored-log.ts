import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { AGENTS } from '../agents/index.js';
import { openStore, parseStorePath, type SessionStore } from '../agents/session-store.js';
import { createFileTail, type FileTail, type TailListener } from '../input/file-tail.js';
import type { LogSource } from '../input/find-logs.js';

/** A commit becomes visible shortly after its write, and file times are coarse. */
const SETTLE_MS = 2000;

const STORES = AGENTS.flatMap(({ title, store }) => (store ? { title, store } : []));

/** False for what was found beside the logs and holds no session: other databases, and agents' diagnostic logs. */
export function isSessionSource(source: LogSource): boolean {
  if (source.kind !== 'database') return !AGENTS.some((agent) => agent.diagnosticLogPattern?.test(source.path));
  return !source.isAmbiguous || STORES.some(({ store }) => store.fileNamePattern.test(basename(source.path)));
}

/**
 * Calls `read` on the store at `path`, which is open only during the call. `notice` is set if the version of the
 * schema is unknown, and an error then names that version.
 */
export function readStore<T>(
  path: string,
  read: (store: SessionStore, database: DatabaseSync) => T,
): { result: T; notice: string | undefined } {
  using database = openStore(path);
  const tables = new Set(
    database
      .prepare('SELECT name FROM sqlite_master')
      .all()
      .map(({ name }) => name),
  );
  const match =
    STORES.find(({ store }) => store.tables.every((table) => tables.has(table))) ??
    STORES.find(({ store }) => store.fileNamePattern.test(basename(path)));
  if (!match) throw new Error('it is a SQLite database, but not the session store of a known agent');
  const { version, isKnown } = match.store.getSchemaVersion(database);
  const description = `the ${match.title} store has the unknown schema version ${version}`;
  try {
    const notice = isKnown ? undefined : `Records may be missing: ${description}.`;
    return { result: read(match.store, database), notice };
  } catch (cause) {
    throw isKnown ? cause : new Error(`${description} (${(cause as Error).message})`, { cause });
  }
}

/** Returns a function that passes the session's new records to `onData` as JSON lines, and returns the notice. */
export function createSessionReader(
  databasePath: string,
  sessionId: string,
  onData: (chunk: Buffer) => void,
): () => string | undefined {
  let readLines: ReturnType<SessionStore['createCursor']> | undefined;
  return () =>
    readStore(databasePath, (store, database) => {
      readLines ??= store.createCursor(sessionId);
      for (const line of readLines(database)) onData(Buffer.from(`${line}\n`));
    }).notice;
}

/** Returns a function that is true if the database at `path` may have changed since its last call. */
export function createChangeDetector(path: string): () => boolean {
  let lastVersion = '';
  let changedAt = 0;
  return () => {
    const version = [path, `${path}-wal`]
      .map((file) => statSync(file, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.size} ${stats?.mtimeMs}`)
      .join();
    const wasUnsettled = changedAt > 0;
    if (version !== lastVersion) [lastVersion, changedAt] = [version, performance.now()];
    else if (performance.now() - changedAt > SETTLE_MS) changedAt = 0;
    return wasUnsettled || changedAt > 0;
  };
}

/** Follows a file from the byte offset `from`, or a session in a store from its start. */
export function createLogTail(
  path: string,
  listener: TailListener & { onNotice?(notice: string): void },
  options?: { from?: number },
): FileTail {
  const address = parseStorePath(path);
  if (!address) return createFileTail(path, listener, options);
  const chunks: Buffer[] = [];
  const readNewRecords = createSessionReader(address.databasePath, address.sessionId, (chunk) => chunks.push(chunk));
  const mayHaveChanged = createChangeDetector(address.databasePath);
  return {
    poll() {
      try {
        const notice = mayHaveChanged() && readNewRecords();
        if (notice) listener.onNotice?.(notice);
      } catch {
        // The store is being created, recovered or deleted. The next poll continues after the last record read.
      }
      const newChunks = chunks.splice(0);
      for (const chunk of newChunks) listener.onData(chunk);
      return newChunks.length > 0;
    },
  };
}
