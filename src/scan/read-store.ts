import { formatStorePath, parseStorePath } from '../agents/session-store.js';
import type { SessionReport } from '../core/report.js';
import { createSessionReader, readStore } from '../monitor/stored-log.js';
import { createUnreadableReport, type LogResult, type ReadOptions, readSessions } from './read-sessions.js';

/** Analyses the sessions of a store that changed at or after `since`. `path` may name one session. */
export async function readStoredSessions(path: string, since: number, options: ReadOptions): Promise<LogResult> {
  const { databasePath = path, sessionId } = parseStorePath(path) ?? {};
  let ids: string[];
  let notice: string | undefined;
  try {
    ({ result: ids, notice } = readStore(databasePath, (store, database) =>
      store.listSessions(database, Math.max(0, since)).map(({ id }) => id),
    ));
  } catch (error) {
    return { sessions: [createUnreadableReport(path, error)], isSubagent: false, hasReadError: true };
  }
  const log: LogResult = { sessions: [], isSubagent: false };
  const addNotice = (session: SessionReport): SessionReport =>
    notice ? { ...session, notices: [...session.notices, notice] } : session;
  for (const id of ids.filter((each) => each === (sessionId ?? each))) {
    const result = await readSessions(formatStorePath(databasePath, id), readChunks(databasePath, id), options);
    log.sessions.push(...result.sessions.map(addNotice));
    if (result.hasReadError) log.hasReadError = true;
  }
  return log;
}

/** The store is closed before the analysis starts. After an error, the records before it are still yielded. */
function* readChunks(databasePath: string, sessionId: string): Generator<Buffer> {
  const chunks: Buffer[] = [];
  try {
    createSessionReader(databasePath, sessionId, (chunk) => chunks.push(chunk))();
  } finally {
    yield* chunks;
  }
}
