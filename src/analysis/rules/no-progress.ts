import { formatDuration } from '../../core/duration.js';
import type { Finding } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import { isOpenEnded, isWatcher } from '../session/operations.js';
import { getConcurrentWork, getDelegationIds } from '../session/repetition/concurrent-work.js';
import type { RepeatSequence, StepSubject } from '../session/repetition/state.js';
import { mayRepeatStep } from '../session/repetition/steps.js';
import type { Session, Task } from '../session/state.js';
import {
  describeStep,
  describeThread,
  getWarningRule,
  MIN_SUSPICIOUS_COUNT,
  toSequenceFields,
} from './repetition-findings.js';
import { type SessionRule, toFindingSubject } from './session-rule.js';

const FIX = 'Do not repeat it: the result will not change. Try another approach, or stop and report what blocks you.';

export const noProgressRule: SessionRule = {
  id: 'no-progress',
  check: (session, limits) =>
    session.repetition.sequences.flatMap((sequence): Finding[] => {
      const isCurrent = isSequenceCurrent(session, sequence);
      const limit = findExceededLimit(sequence, limits);
      // Work may have been sampled since the last repeat.
      const isVetoed = limit !== '--max-work' && isCurrent && hasWorkNow(session, sequence);
      if (!limit || isVetoed)
        return getWarningRule(session, sequence) === 'no-progress' ? [createFinding(sequence, 'warning')] : [];
      const finding = createFinding(sequence, 'error');
      const watcher = isCurrent && limit !== '--max-work' ? findAwaitedWatcher(session, sequence) : undefined;
      return [
        {
          ...finding,
          ...(watcher && { ...toFindingSubject(watcher), at: finding.at, line: finding.line }),
          evidence: [...finding.evidence, `That exceeds ${limit}.`],
          ...(!isCurrent && { resolved: true }),
        },
      ];
    }),
};

function findExceededLimit(
  { count, unpausedCount, idleMs, workMs }: RepeatSequence,
  limits: Limits,
): string | undefined {
  if (unpausedCount >= limits.maxRepeatCount) return '--max-repeats';
  if (count < MIN_SUSPICIOUS_COUNT) return undefined;
  if (idleMs > 0 && idleMs >= limits.maxWaitMs) return '--max-wait';
  return workMs > 0 && idleMs + workMs >= limits.maxWorkMs ? '--max-work' : undefined;
}

/** False once the thread has ended, has received new input, or has started a call that is not part of `sequence`. */
function isSequenceCurrent(session: Session, sequence: RepeatSequence): boolean {
  const { subagent } = sequence;
  const thread = session.repetition.threads.get(subagent);
  if (thread?.sequence !== sequence || thread.hasNewInput) return false;
  if (subagent !== undefined && getDelegationIds(session).size === 0) return false;
  return session.calls
    .values()
    .every((call) => call.event.subagent !== subagent || call.event.observed || mayRepeatStep(thread.steps, call));
}

const hasWorkNow = (session: Session, sequence: RepeatSequence): boolean =>
  session.sample?.otherWork === true || getConcurrentWork(session, sequence) !== 'none';

/** The unbounded wait that the main thread is waiting on. Stopping it is less disruptive than ending the run. */
function findAwaitedWatcher({ liveTasks }: Session, { subagent, poll }: RepeatSequence): Task | undefined {
  if (subagent !== undefined) return undefined;
  if (poll?.task) return liveTasks.has(poll.task) && isOpenEnded(poll.task) ? poll.task : undefined;
  return [...liveTasks].findLast(isWatcher);
}

function createFinding(sequence: RepeatSequence, severity: Finding['severity']): Finding {
  const fields = toSequenceFields(sequence, severity === 'error' ? 'no-progress-limit' : 'no-progress');
  const { ms = 0 } = fields.lost;
  const duration = ms >= 1000 ? ` in ${formatDuration(ms)}` : '';
  return {
    ...fields,
    rule: 'no-progress',
    severity,
    message: `${describeThread(sequence)} made no progress: it ${describeRepetition(sequence)}${duration}.`,
    evidence: sequence.cycle.map(describeStep),
    fix: FIX,
  };
}

function describeRepetition({ cycle, subject, count, hasVaryingNoOps }: RepeatSequence): string {
  if (cycle.length > 1) return `repeated a cycle of ${cycle.length} steps with the same results ${count} times`;
  return hasVaryingNoOps ? `ran ${count} commands that do nothing` : `${describeRepeatedStep(subject)} ${count} times`;
}

const describeRepeatedStep = (subject: StepSubject): string =>
  subject.form === 'message'
    ? 'ended its turn with the same message'
    : `made the same ${subject.event.tool} call and got the same result`;
