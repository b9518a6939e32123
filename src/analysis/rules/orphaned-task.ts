import type { Finding } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import { findAbandonment } from '../session/abandonment.js';
import { hasLoggedExit } from '../session/exit.js';
import { getCommandFacts, isIdleServer } from '../session/operations.js';
import type { Session, Task } from '../session/state.js';
import { wasTerminated } from '../session/tasks.js';
import { getFinalTurnEnd } from '../session/turns.js';
import { exceedsMaxWait, exceedsMaxWork } from '../session/waits.js';
import { canStillResume } from './can-resume.js';
import {
  DEBOUNCE_MS,
  getElapsedMs,
  getSilenceMs,
  type SessionRule,
  toFindingSubject,
  toIsoTime,
} from './session-rule.js';

export const orphanedTaskRule: SessionRule = {
  id: 'orphaned-task',
  check(session, limits): Finding[] {
    const ending = getFinalTurnEnd(session);
    if (!ending || ending.passive) return [];
    const tasks = ending.end.liveTasks.filter((task) => outlivedJob(session, task));
    if (session.phase === 'live') {
      // An active task will resume the agent, which may need the other tasks: a test run needs its server.
      const areAllOrphaned = [...session.liveTasks].every((task) => isOrphaned(session, task, limits));
      if (session.hasExternalInput || !areAllOrphaned || session.resumePending || getSilenceMs(session) < DEBOUNCE_MS)
        return [];
    } else if (
      session.phase === 'saved' &&
      !hasLoggedExit(session, ending.turn) &&
      [...session.liveTasks].some(canResumeAgent)
    ) {
      return [];
    }
    if (tasks.length === 0 || (!canStillResume(session, ending.turn) && findAbandonment(session, ending))) return [];
    return tasks.map((task) => ({
      key: `orphaned-task:${task.id}`,
      rule: 'orphaned-task',
      severity: 'warning',
      message: `The job was finished, but task ${task.id} ${task.end ? 'kept running until it was killed' : 'was left running'}.`,
      evidence: isIdleServer(session, task) ? ['It sits idle on a listening port.'] : [],
      ...toFindingSubject(task),
      ports: session.sample?.operations.get(task.id)?.idlePorts,
      at: toIsoTime(ending.end.at),
      lost: { ms: session.hasExternalInput ? undefined : getElapsedMs(ending.end.at, task.end?.at ?? session.now) },
      fix: 'Stop every background task before the final message, or start it under `timeout`.',
    }));
  },
};

const canResumeAgent = (task: Task): boolean =>
  !task.endUnobservable && (task.kind === 'agent' || task.kind === 'wakeup');

function outlivedJob(session: Session, task: Task): boolean {
  if (task.endUnobservable || task.kind === 'wakeup') return false;
  if (!task.end) return true;
  return session.phase !== 'live' && wasTerminated(task);
}

function isOrphaned(session: Session, task: Task, limits: Limits): boolean {
  const sample = session.sample?.operations.get(task.id);
  const kind = task.observedWait?.kind;
  const runsEndlessProgram = kind === 'server' || (kind === 'follower' && sample?.producer.state !== 'alive');
  const isEndless =
    (runsEndlessProgram || getCommandFacts(task)?.lifetime.kind === 'endless') && task.deadlineMs === undefined;
  if (sample?.kept) return false;
  return (
    (isEndless && !sample?.working) ||
    (isIdleServer(session, task) && getCommandFacts(task)?.lifetime.kind !== 'deadline') ||
    sample?.producer.state === 'gone' ||
    exceedsMaxWait(session, task, limits) ||
    exceedsMaxWork(session, task, limits)
  );
}
