import type { CallEnded } from '../../core/events.js';
import { getReadOnlyFacts, isWatcher } from './operations.js';
import { type LoggedCall, pushBounded, type Session, type WorkLogEntry } from './state.js';

/** The rules read only the end of a session. At this length the older half is dropped. */
const MAX_ENTRY_COUNT = 64;
/** After this many successful calls that change something, an agent no longer depends on an earlier step. */
const MIN_WORK_CALL_COUNT = 3;

export const appendToWorkLog = (session: Session, entry: WorkLogEntry): void =>
  pushBounded(session.workLog, entry, MAX_ENTRY_COUNT);

/** Sets the outcome of the call `callId`. A denial is never overwritten. Returns false if the call is not logged. */
export function setCallOutcome(session: Session, callId: string, outcome: CallEnded['outcome']): boolean {
  const call = session.workLog.findLast((entry): entry is LoggedCall => entry.type === 'call' && entry.id === callId);
  if (call && call.outcome !== 'denied') call.outcome = outcome;
  return call !== undefined;
}

export const getLoggedCalls = ({ workLog }: Session): LoggedCall[] => workLog.filter((entry) => entry.type === 'call');

/** The calls after the last entry that satisfies `isStart`, or all logged calls if none does. */
export const getCallsAfter = ({ workLog }: Session, isStart: (entry: WorkLogEntry) => boolean): LoggedCall[] =>
  workLog.slice(workLog.findLastIndex(isStart) + 1).filter((entry) => entry.type === 'call');

/** True if `call` succeeded and did more than read, poll or wait. */
const isCompletedWork = (call: LoggedCall): boolean =>
  call.outcome === 'ok' &&
  (call.kind === 'other' || (call.kind === 'shell' && !getReadOnlyFacts(call) && !isWatcher(call)));

/** True if `calls` show that the agent continued with other work. */
export const hasContinuedWork = (calls: LoggedCall[]): boolean =>
  calls.filter(isCompletedWork).length >= MIN_WORK_CALL_COUNT;

/** The last denied call, unless a later call has succeeded. */
export function findFinalDenial(session: Session): LoggedCall | undefined {
  const call = getLoggedCalls(session).findLast(({ outcome }) => outcome === 'ok' || outcome === 'denied');
  return call?.outcome === 'denied' ? call : undefined;
}
