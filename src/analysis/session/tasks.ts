import type { TaskEndStatus, TaskStarted } from '../../core/events.js';
import { isWorkTask } from './operations.js';
import {
  type Call,
  MAX_HISTORY_LENGTH,
  pushBounded,
  type Session,
  setBounded,
  type Task,
  type TranscriptPosition,
} from './state.js';
import { clearWaitTimer, clearWaitTimers } from './waits.js';
import { appendToWorkLog } from './work-log.js';

export function startTask(session: Session, event: TaskStarted, position: TranscriptPosition): void {
  if (event.mayReuseId && session.tasks.get(event.taskId)?.end) session.tasks.delete(event.taskId);
  const task = session.tasks.get(event.taskId) ?? registerTask(session, event, position);
  task.callId ??= event.callId;
  const call = task.callId === undefined ? undefined : session.calls.get(task.callId);
  if (call) {
    task.at = call.at ?? task.at;
    task.line = call.line ?? task.line;
    task.facts ??= call.facts;
    task.subagent = call.event.subagent;
    if (call.event.selfLimiting) task.kind = 'monitor';
    else if (call.event.background) task.backgroundTimeoutMs = call.deadlineMs;
  }
  task.command ??= event.command ?? call?.command;
  task.description ??= event.description ?? call?.description;
  task.deadlineMs = event.deadlineMs ?? task.deadlineMs;
  task.outputFile ??= event.outputFile;
  task.pid ??= event.pid;
  if (event.restarted) {
    if (task.end || task.kind === 'wakeup') Object.assign(task, position);
    task.end = undefined;
    session.liveTasks.add(task);
  }
}

function registerTask(session: Session, event: TaskStarted, position: TranscriptPosition): Task {
  const task: Task = {
    form: 'task',
    id: event.taskId,
    kind: event.kind,
    at: position.at,
    line: position.line,
    callId: undefined,
    subagent: undefined,
    command: undefined,
    description: undefined,
    deadlineMs: undefined,
    readOnlyFacts: undefined,
    matchesPrefilter: undefined,
    facts: undefined,
    outputFile: undefined,
    pid: undefined,
    endUnobservable: event.endUnobservable === true,
    backgroundTimeoutMs: undefined,
    hasObservedProcesses: false,
    end: undefined,
  };
  if (session.tasks.size >= 2 * MAX_HISTORY_LENGTH) evictOldTasks(session);
  session.tasks.set(task.id, task);
  const status = session.earlyEnds.get(task.id);
  if (status) task.end = { ...position, status };
  else session.liveTasks.add(task);
  return task;
}

function evictOldTasks(session: Session): void {
  const endedFirst = [...session.tasks.values()].sort((a, b) => Number(!a.end) - Number(!b.end));
  for (const task of endedFirst.slice(0, MAX_HISTORY_LENGTH)) {
    session.tasks.delete(task.id);
    session.liveTasks.delete(task);
  }
}

export function endTask(session: Session, taskId: string, status: TaskEndStatus, position: TranscriptPosition): void {
  const task = session.tasks.get(taskId);
  if (!task) {
    setBounded(session.earlyEnds, taskId, status);
    return;
  }
  // An end is often reported several times. The first status is exact, unless it is `ended`.
  if (task.end && task.end.status !== 'ended') {
    if (task.end.status === 'killed' && status === 'stopped' && session.calls.size > 0) task.end.status = status;
    return;
  }
  task.end = { at: task.end?.at ?? position.at, line: position.line, status };
  const turn = session.turns.at(-1);
  if (session.liveTasks.delete(task) && turn && (turn.end || turn.text !== undefined))
    pushBounded(turn.tasksEndedAfterText, task);
  if (wasTerminated(task)) appendToWorkLog(session, { type: 'task-termination', task });
  if (status === 'completed') clearWaitTimer(session, task);
  // The elapsed time belongs to this task, not to the servers and watchers that ran beside it.
  if (session.waitTimers.size > 0 && !wasTerminated(task) && isWorkTask(task)) clearWaitTimers(session);
  if (session.agent.resumesOnTaskEnd) session.resumePending = true;
}

export const wasTerminated = ({ end }: Task): boolean => end?.status === 'killed' || end?.status === 'stopped';

export function endUnlistedTasks(session: Session, taskIds: readonly string[], position: TranscriptPosition): void {
  const listedIds = new Set(taskIds);
  for (const task of session.liveTasks) {
    const isListable = task.kind !== 'wakeup' && !task.endUnobservable;
    if (isListable && !listedIds.has(task.id)) endTask(session, task.id, 'ended', position);
  }
}

/** Ends the tasks of a previous agent process, which the new process does not track. */
export function dropTasks(session: Session, tasks: Iterable<Task>, position: TranscriptPosition): void {
  for (const task of tasks) if (session.liveTasks.delete(task)) task.end = { ...position, status: 'ended' };
}

export const hasMovedToBackground = (session: Session, call: Call): boolean =>
  session.liveTasks.size > 0 && session.liveTasks.values().some((task) => task.callId === call.id);

/** If the agent can end a turn while a command is running, that command becomes a task. */
export function convertOpenCallsToTasks(session: Session, turnWasFinished: boolean): void {
  for (const call of session.calls.values()) {
    if (call.event.subagent !== undefined) continue;
    const isTask = hasMovedToBackground(session, call);
    if (
      turnWasFinished &&
      !session.agent.resumesOnTaskEnd &&
      call.event.kind === 'shell' &&
      !call.event.observed &&
      !isTask
    ) {
      startTask(session, { type: 'task-started', taskId: call.id, kind: 'shell', callId: call.id }, call);
    }
    session.calls.delete(call.id);
  }
}
