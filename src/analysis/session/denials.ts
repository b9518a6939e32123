import { getMessageEnding } from './final-message.js';
import type { Session, WorkLogEntry } from './state.js';
import type { FinalTurnEnd } from './turns.js';
import { findFinalDenial, getCallsAfter, getLoggedCalls, hasContinuedWork } from './work-log.js';

export type Denial = Extract<WorkLogEntry, { type: 'call' | 'denial' }>;

/** The denials that kept a headless agent from finishing. Empty if it went on without them. */
export function findBlockingDenials(session: Session, { turn, end, passive }: FinalTurnEnd): Denial[] {
  const denials = session.workLog.filter((entry): entry is Denial => isOutstandingDenial(session, entry));
  // An agent that waits for a task has something other than the denial to go on with.
  if (denials.length === 0 || session.hasExternalInput || (passive && end.liveTasks.length > 0)) return [];
  const { kind } = getMessageEnding(turn);
  if (kind === 'needs-input') return denials;
  if (findFinalDenial(session)) {
    // The last step may have been optional, but a claim of success needs a call that could have done the work.
    const hasActed = getLoggedCalls(session).some((call) => call.outcome === 'ok' && call.kind !== 'read');
    return kind === 'finished' && !passive && hasActed ? [] : denials;
  }
  const laterCalls = getCallsAfter(session, (entry) => entry === denials.at(-1));
  return kind === 'unfinished' && !hasContinuedWork(laterCalls) ? denials : [];
}

/** True if `entry` is a denial, and the same command did not succeed later. */
function isOutstandingDenial(session: Session, entry: WorkLogEntry): boolean {
  if (entry.type !== 'call' || entry.outcome !== 'denied') return entry.type === 'denial';
  return !getCallsAfter(session, (other) => other === entry).some(
    ({ command, outcome }) => outcome === 'ok' && command !== undefined && command === entry.command,
  );
}
