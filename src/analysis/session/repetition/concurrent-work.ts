import { getCommandFacts, getOriginId, getTaskBound, isWatcher } from '../operations.js';
import type { Call, Session, Task } from '../state.js';
import { isWithinBackgroundTimeout } from '../waits.js';
import type { RepeatSequence } from './state.js';

/** `bounded`: work with a deadline of its own, or a durable job. `unbounded`: any other work, observed or presumed. */
export type ConcurrentWork = 'none' | 'unbounded' | 'bounded';

const JOB_QUERY = /\bstuckwatch\S* job (?:poll|status|log|wait)\b|(?:^|[_.-])poll_job$/;

/** The work that runs beside `sequence`. The thread may be waiting for it, and ending the run would interrupt it. */
export function getConcurrentWork(session: Session, sequence: RepeatSequence): ConcurrentWork {
  const { sample } = session;
  // A subagent's own task is not work that it can wait for.
  const tasks = [...session.liveTasks].filter(({ kind }) => kind !== 'agent' || sequence.subagent === undefined);
  if (sample?.hasRunningJobs || tasks.some((task) => hasDeadline(session, task))) return 'bounded';
  const hasWork =
    tasks.some((task) => mayBeWorking(session, task)) ||
    sample?.orphans.some(({ remainingWork }) => remainingWork === 'progressing' || remainingWork === 'presumed') ||
    // A job that another run started is not in the sample.
    sequence.cycle.some((step) => step.form === 'call' && JOB_QUERY.test(step.command ?? step.event.tool)) ||
    hasOtherActiveThread(session, sequence);
  return hasWork ? 'unbounded' : 'none';
}

/** The ids of the calls and tasks in which subagents of the main thread may be running. */
export function getDelegationIds({ calls, liveTasks }: Session): Set<string> {
  const openCalls = calls.values().filter(({ event }) => event.kind === 'other' && event.subagent === undefined);
  const tasks = liveTasks.values().filter(({ kind }) => kind === 'agent');
  return new Set([...openCalls, ...tasks].map(getOriginId));
}

/** A timeout around a server says nothing about when an answer may change. */
function hasDeadline(session: Session, task: Task): boolean {
  const lifetime = getCommandFacts(task)?.lifetime;
  if (lifetime?.kind === 'endless' && lifetime.role === 'server') return false;
  return task.kind === 'wakeup' || getTaskBound(task) === 'deadline' || isWithinBackgroundTimeout(session, task);
}

function mayBeWorking({ sample }: Session, task: Task): boolean {
  if (getTaskBound(task) === 'work') return true;
  const processes = sample?.operations.get(task.id);
  if (processes) return processes.working || processes.producer.state === 'alive';
  return isWatcher(task) && (getCommandFacts(task)?.workers.length ?? 0) > 0;
}

/** True if another thread is running a command, or is a subagent that does not repeat itself. */
function hasOtherActiveThread(session: Session, { subagent }: RepeatSequence): boolean {
  const { threads } = session.repetition;
  const isWork = ({ event }: Call): boolean =>
    event.kind === 'shell' && !event.observed && event.subagent !== subagent && !threads.get(event.subagent)?.sequence;
  if (session.calls.values().some(isWork)) return true;
  if (subagent === undefined) return false;
  const repeating = [...threads].filter(([id, { sequence }]) => id !== undefined && sequence);
  return getDelegationIds(session).size > repeating.length;
}
