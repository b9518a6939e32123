import type { Limits } from '../../core/limits.js';
import {
  getCommandFacts,
  getDeclaredTimeoutMs,
  getOriginId,
  getPrefilteredFacts,
  getReadOnlyFacts,
  isIndefinite,
  isWatcher,
} from './operations.js';
import type { Call, Operation, Session, Task, WaitTimer } from './state.js';

/** The operations that the agent is blocked on. Empty if it is doing anything else. */
export function getBlockingOperations(session: Session): Operation[] {
  const { liveTasks, calls } = session;
  const polling = session.polling?.paused ? undefined : session.polling;
  const turn = session.turns[session.turns.length - 1];
  if (turn?.end && !turn.end.interrupted) return turn.end.error ? [] : [...liveTasks];
  if (polling?.task && liveTasks.has(polling.task)) return [polling.task];
  if (polling && !polling.task && liveTasks.size > 0) {
    // A plain sleep references no task. Servers are excluded: they are not awaited, and may be in use.
    const awaited = [...liveTasks].filter(
      (task) => isWatcher(task) || getCommandFacts(task)?.lifetime.kind !== 'endless',
    );
    if (awaited.length > 0) return awaited;
  }
  const openCalls: Operation[] = [];
  for (const call of calls.values())
    if (call.event.subagent === undefined && !call.event.background) openCalls.push(call);
  // Claude Code defers a turn's result while a subagent runs.
  if (openCalls.length === 0 && turn?.text !== undefined && [...liveTasks].some((task) => task.kind === 'agent')) {
    return [...liveTasks];
  }
  return openCalls;
}

/** Replaces each subagent in `blocking` with its own waits, if none of those has a bound. */
export function expandSubagentWaits(session: Session, blocking: Operation[]): Operation[] {
  if (!session.calls.values().some(({ event }) => event.subagent !== undefined)) return blocking;
  const getInnerWaits = (operation: Operation): Operation[] => {
    if (operation.command !== undefined) return [operation];
    const innerWaits: Operation[] = [];
    for (const call of session.calls.values()) {
      const isSubagentCall =
        call.event.subagent === getOriginId(operation) && call.id !== operation.id && !call.event.background;
      if (isSubagentCall) innerWaits.push(findPolledTask(session, call) ?? call);
    }
    return innerWaits.length > 0 && innerWaits.every(isIndefinite) ? innerWaits : [operation];
  };
  return [...new Set(blocking.flatMap(getInnerWaits))];
}

/** The task that `call` polls, matched by id, by output file, or by the file that the task waits for. */
export function findPolledTask(session: Session, call: Call): Task | undefined {
  if (call.event.taskId !== undefined) return session.tasks.get(call.event.taskId);
  if (session.liveTasks.size === 0) return undefined;
  const tasks = [...session.liveTasks];
  const mayReferenceTask = call.command?.includes('.output') || tasks.some(isWatcher);
  const paths = (mayReferenceTask && getReadOnlyFacts(call)?.reads) || [];
  if (paths.length === 0) return undefined;
  return tasks.findLast(
    (task) =>
      paths.some((path) => path.endsWith(`/${task.id}.output`)) ||
      getPrefilteredFacts(task)?.waitsOn.some((target) => target.kind === 'file' && paths.includes(target.path)),
  );
}

export const getWaitTimer = (session: Session, operation: Operation): WaitTimer | undefined =>
  session.waitTimers.get(getWaitKey(operation));

/** Adds `to - from` to the timer of every blocking operation except `completedCall`. */
export function advanceWaitTimers(session: Session, from: number, to: number, completedCall?: Call): void {
  const counted = new Set<WaitTimer>();
  const blocking = getBlockingOperations(session);
  for (const operation of [...blocking, ...expandSubagentWaits(session, blocking)]) {
    if (operation === completedCall) continue;
    const key = getWaitKey(operation);
    const timer = session.waitTimers.get(key) ?? {
      startedAt: from,
      blockedMs: 0,
      idleMs: 0,
      instanceId: '',
      blockedBeforeInstanceMs: 0,
      idleBeforeInstanceMs: 0,
    };
    if (counted.has(timer)) continue;
    counted.add(timer);
    session.waitTimers.set(key, timer);
    const instanceId = getOriginId(operation);
    if (timer.instanceId !== instanceId)
      Object.assign(timer, {
        instanceId,
        blockedBeforeInstanceMs: timer.blockedMs,
        idleBeforeInstanceMs: timer.idleMs,
      });
    const sample = session.sample?.operations.get(operation.id);
    timer.blockedMs += to - from;
    // A script that passes through many short waits is making progress.
    const observedWaitId = sample?.observedWait?.id;
    if (observedWaitId !== undefined && observedWaitId !== timer.observedWaitId)
      Object.assign(timer, { observedWaitId, idleMs: timer.idleBeforeInstanceMs });
    // A probe can briefly appear as activity, so activity pauses `idleMs` without resetting it.
    if (sample?.producer.state === 'alive') timer.idleMs = timer.idleBeforeInstanceMs = 0;
    else if (!sample?.working && isIndefinite(operation)) timer.idleMs += to - from;
  }
}

/** For a wait that succeeded: the next identical wait starts a new timer. */
export function clearWaitTimer(session: Session, operation: Operation): void {
  if (session.waitTimers.size > 0) session.waitTimers.delete(getWaitKey(operation));
}

/** For when the agent has made progress: any later wait starts a new timer. */
export function clearWaitTimers(session: Session): void {
  session.polling = undefined;
  if (session.waitTimers.size > 0) session.waitTimers.clear();
}

/** True if `operation` continues an earlier wait and does no work. */
export function isWaitRestart(session: Session, operation: Operation): boolean {
  return (
    session.waitTimers.has(getWaitKey(operation)) ||
    (isWatcher(operation) && getCommandFacts(operation)?.workers.length === 0)
  );
}

/** The CLI's timer starts after the call is announced, and its notification follows the kill. */
const BACKGROUND_TIMEOUT_MARGIN_MS = 30_000;

/** True while a CLI that enforces the `timeout` of a background command may still end it and wake the model. */
export const isWithinBackgroundTimeout = (session: Session, operation: Operation): boolean =>
  operation.form === 'task' &&
  operation.backgroundTimeoutMs !== undefined &&
  (session.now ?? 0) < (operation.at ?? 0) + operation.backgroundTimeoutMs + BACKGROUND_TIMEOUT_MARGIN_MS;

const getWaitKey = (operation: Operation): string =>
  getPrefilteredFacts(operation)?.waitKey ?? operation.command ?? operation.id;

/** True if `operation` is an open-ended wait that has blocked the agent for `maxWaitMs` with no activity. */
export function exceedsMaxWait(session: Session, operation: Operation, limits: Limits): boolean {
  const timer = getWaitTimer(session, operation);
  const sample = session.sample?.operations.get(operation.id);
  if (!timer || !isIndefinite(operation)) return false;
  if (sample?.working || sample?.producer.state === 'alive') return false;
  // Its processes have exited, and the transcript has yet to say so.
  if (!sample && session.sample && operation.hasObservedProcesses && session.phase === 'live') return false;
  // Without a process sample, it is unknown whether the command is in its loop or in the surrounding work.
  const mayBeWorking = !sample && isWatcher(operation) && (getCommandFacts(operation)?.workers.length ?? 0) > 0;
  if (mayBeWorking && session.phase === 'live') return false;
  // A declared timeout exempts one instance of a wait, unless that instance started after `maxWaitMs` had elapsed.
  const isProtected = operation.deadlineMs !== undefined || isWithinBackgroundTimeout(session, operation);
  const idleMs = isProtected ? timer.idleBeforeInstanceMs : timer.idleMs;
  return idleMs > 0 && idleMs >= limits.maxWaitMs;
}

/** True if `operation` has blocked the agent for `maxWorkMs` and its declared timeout has expired. */
export function exceedsMaxWork(session: Session, operation: Operation, limits: Limits): boolean {
  const timeoutMs = getDeclaredTimeoutMs(operation) ?? getCommandFacts(operation)?.declaredMs;
  const marginMs = (timeoutMs ?? 0) < limits.maxWorkMs ? 0 : limits.stallMs;
  const isPastDeadline =
    !isWithinBackgroundTimeout(session, operation) &&
    (timeoutMs === undefined || (session.now ?? 0) > (operation.at ?? 0) + timeoutMs + marginMs);
  const isSchedule = operation.form === 'task' && operation.kind === 'wakeup' && timeoutMs === undefined;
  const timer = getWaitTimer(session, operation);
  if (!timer || isSchedule) return false;
  // Instances accumulate even if each stays within its own timeout.
  return timer.blockedMs >= limits.maxWorkMs && (isPastDeadline || timer.blockedBeforeInstanceMs >= limits.maxWorkMs);
}
