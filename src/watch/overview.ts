import { basename } from 'node:path';
import { getTaskBound } from '../analysis/session/operations.js';
import type { Session, Task } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import { getBlockingOperations, getWaitTimer } from '../analysis/session/waits.js';
import type { LiveSession } from '../output/report/live-table.js';
import type { MetricsSnapshot } from '../output/report/metrics.js';
import { formatCountWithNoun } from '../output/report/phrases.js';
import type { WatchedSession } from './watched-session.js';
import type { Watcher } from './watcher.js';

/** A version 7 UUID, as Codex uses: sessions started in the same minute share a prefix. */
const TIME_ORDERED_ID = /^\w{8}-\w{4}-7/;

export function createWatchSnapshot(watcher: Watcher): MetricsSnapshot {
  const sessions = watcher.getSessions();
  return {
    verdicts: sessions.map(({ verdict }) => verdict),
    tasks: sessions.flatMap(({ session }) => getLiveTasks(session).map(getTaskBound)),
    lostMs: watcher.getLostMs(),
  };
}

export function toLiveSession({ session, verdict, log, activeAt }: WatchedSession): LiveSession {
  const blocking = session.phase === 'live' ? getBlockingOperations(session) : [];
  const commands = blocking.filter((operation) => operation.form === 'call' && operation.command !== undefined);
  const id = TIME_ORDERED_ID.test(session.id ?? '') ? session.id?.slice(-8) : session.id?.slice(0, 8);
  // A file name that contains the id adds no information.
  const isNamedById = id !== undefined && basename(log.path).includes(id) && id.length === 8;
  return {
    verdict,
    agent: session.agent.name,
    name: isNamedById ? `${id} ${basename(session.cwd ?? '')}` : basename(log.path),
    state: describeState(session),
    idleMs: Date.now() - activeAt,
    operations: [...getLiveTasks(session), ...commands].map((operation) => ({
      id: operation.form === 'task' ? operation.id : operation.event.tool,
      bound: getTaskBound(operation),
      text: operation.command ?? operation.description ?? '',
      waitedMs: blocking.includes(operation) ? (getWaitTimer(session, operation)?.blockedMs ?? 0) : undefined,
    })),
  };
}

const getLiveTasks = (session: Session): Task[] =>
  session.phase === 'live' ? [...session.liveTasks].filter((task) => !task.endUnobservable) : [];

function describeState(session: Session): string {
  if (session.phase === 'exited') return 'exited';
  const [first, ...others] = getBlockingOperations(session);
  if (getLastTurn(session)?.end)
    return first ? `turn ended with ${formatCountWithNoun(others.length + 1, 'task')}` : 'turn ended';
  if (first) return first.form === 'task' ? `polls ${first.id}` : `in a ${first.event.tool} call`;
  return session.retrying ? 'retries the model' : 'waits for the model';
}
