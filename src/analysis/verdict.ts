import type { Finding } from '../core/findings.js';
import type { Verdict } from '../core/report.js';
import { getFindingVerdict } from './finding-kinds.js';
import { isInForcedLoop } from './session/repetition/detector.js';
import type { Session } from './session/state.js';
import { getFinalTurnEnd, getLastTurn } from './session/turns.js';

export interface VerdictResult {
  verdict: Verdict;
  reason: string;
}

/** `clean` requires a last turn that ended with nothing pending, and `open` requires an agent that may still be alive. */
export function computeVerdict(session: Session, findings: readonly Finding[]): VerdictResult {
  const findVerdict = (verdict: Verdict): VerdictResult | undefined => {
    const finding = findings.find((candidate) => !candidate.resolved && getFindingVerdict(candidate) === verdict);
    return finding && { verdict, reason: finding.message };
  };
  return (
    findVerdict('stuck') ??
    getUnreadableVerdict(session) ??
    findVerdict('blocked') ??
    findVerdict('abandoned') ??
    getUnfinishedVerdict(session) ??
    findVerdict('leftovers') ??
    getFinishedVerdict(session)
  );
}

/** The unreadable records may have held a later turn. An error, or a turn that may still go on, stands without them. */
function getUnreadableVerdict(session: Session): VerdictResult | undefined {
  const end = getLastTurn(session)?.end;
  const isEvident = end ? end.error !== undefined : session.phase !== 'exited' || session.exitFailure !== undefined;
  if (!session.isEndUnreadable || isEvident) return undefined;
  return {
    verdict: 'unknown',
    reason: 'Too much of the log is broken or of an unknown type to tell how the session ended.',
  };
}

function getUnfinishedVerdict(session: Session): VerdictResult | undefined {
  const turn = getLastTurn(session);
  const isRecognised = !session.ownsAgent && (session.hasSessionInfo || session.usage.total.tokens > 0);
  if (!turn && session.lastEventAt === undefined && !isRecognised) {
    return { verdict: 'unknown', reason: 'No agent events were recognised.' };
  }
  if (turn?.end?.error) return { verdict: 'failed', reason: `The agent reported an error: ${turn.end.error.message}` };
  // A user who interrupts a turn and then quits has not made the agent fail.
  const isCutShort = !turn?.end || (turn.end.interrupted && !session.hasExternalInput);
  if (session.phase === 'exited' && isCutShort)
    return { verdict: 'failed', reason: `The agent ${session.exitFailure ?? 'exited'} in the middle of a turn.` };
  if (turn?.end?.interrupted) return { verdict: 'open', reason: 'The last turn was interrupted.' };
  if (!turn) return { verdict: 'open', reason: 'No turn has begun.' };
  if (!turn.end) return { verdict: 'open', reason: 'The last turn has not ended.' };
  return undefined;
}

function getFinishedVerdict(session: Session): VerdictResult {
  const runningTasks = [...session.liveTasks].filter((task) => !task.endUnobservable || task.kind === 'wakeup');
  const willResume = runningTasks.some(
    (task) => session.phase === 'live' || task.kind === 'agent' || task.kind === 'wakeup',
  );
  if (getFinalTurnEnd(session)?.passive || (willResume && session.phase !== 'exited')) {
    const tasks = runningTasks.filter(({ kind }) => kind !== 'wakeup');
    const awaited =
      tasks.length === 1 ? `task ${tasks[0]?.id}` : tasks.length > 1 ? `${tasks.length} tasks` : 'a wake-up';
    return { verdict: 'open', reason: `The agent is waiting for ${awaited}.` };
  }
  if (isInForcedLoop(session) && session.phase !== 'exited' && !getLastTurn(session)?.end?.closed)
    return { verdict: 'open', reason: 'A hook or a goal keeps making the agent continue.' };
  if (session.exitFailure)
    return { verdict: 'failed', reason: `The agent finished its turn but ${session.exitFailure}.` };
  const interventionCount = session.actions.filter(({ type }) => type !== 'end-run').length;
  const interventionSuffix =
    interventionCount === 0 ? '' : `, after ${interventionCount} intervention${interventionCount === 1 ? '' : 's'}`;
  return {
    verdict: 'clean',
    reason: `The last turn ended, waiting for nothing and leaving nothing${interventionSuffix}.`,
  };
}
