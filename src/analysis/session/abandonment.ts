import { classifyMessage, type MessageClass, WAIT_CONFIDENCE } from '../messages/classify-message.js';
import { findBlockingDenials } from './denials.js';
import { getMessageEnding } from './final-message.js';
import { getCommandFacts } from './operations.js';
import type { LoggedCall, Session, Task, Turn, WorkLogEntry } from './state.js';
import { getCommandRole, getTaskRole } from './task-role.js';
import { wasTerminated } from './tasks.js';
import { classifyTurnEnd, type FinalTurnEnd } from './turns.js';
import { getCallsAfter, hasContinuedWork } from './work-log.js';

/** Why a session that has ended left its work unfinished. `sentence` is from the message that shows it. */
export type Abandonment = { sentence?: string | undefined } & (
  | { cause: 'passive-wait' | 'subagent-wait'; task: Task | undefined }
  | { cause: 'killed-at-exit' | 'gave-up-task'; task: Task }
  | { cause: 'gave-up-call'; call: LoggedCall }
);

/** An agent that makes more calls than this after a wait was terminated has found another way to get the result. */
const MAX_FINAL_CHECK_COUNT = 5;

type SubagentReport = Extract<WorkLogEntry, { type: 'subagent-report' }>;

const reportCache = new WeakMap<SubagentReport, MessageClass>();
const classifyReport = (report: SubagentReport): MessageClass =>
  reportCache.getOrInsertComputed(report, ({ text }) => classifyMessage(text));

/** Assumes that no turn follows `ending`. A session that a denial blocked is not abandoned. */
export function findAbandonment(session: Session, ending: FinalTurnEnd): Abandonment | undefined {
  if (findBlockingDenials(session, ending).length > 0) return undefined;
  if (ending.passive) {
    const task = ending.end.liveTasks.findLast(
      ({ endUnobservable, end }) => !endUnobservable && end?.status !== 'completed',
    );
    return { cause: 'passive-wait', task, sentence: ending.sentence };
  }
  // A person who is present sees what was terminated, and may have done it.
  if (session.hasExternalInput) return undefined;
  return findKilledWork(session, ending) ?? findLostSubagentWork(session) ?? findGivenUpWait(session, ending.turn);
}

function findKilledWork(session: Session, { turn, end, confidence }: FinalTurnEnd): Abandonment | undefined {
  const killedTasks = end.liveTasks.filter((task) => wasKilledAtExit(session, task));
  if (killedTasks.length === 0) return undefined;
  const message = getMessageEnding(turn);
  const sentence = message.kind === 'unfinished' ? message.sentence : undefined;
  const suggestsWait = sentence !== undefined || confidence >= WAIT_CONFIDENCE.weak;
  const task = killedTasks.find((candidate) => isAwaited(session, candidate, suggestsWait));
  return task && { cause: 'killed-at-exit', task, sentence };
}

function wasKilledAtExit(session: Session, task: Task): boolean {
  if (task.endUnobservable || task.kind === 'wakeup') return false;
  // A session file does not record the kill. A task that is known by its pid usually survives the exit.
  const diesWithAgent =
    task.pid === undefined || (session.agent.killsTasksAtExit === true && task.hasObservedProcesses);
  return task.end ? wasTerminated(task) : session.phase === 'exited' && diesWithAgent;
}

/**
 * True if the agent or subagent that started `task` still needed it at its final message. Unless that message
 * `suggestsWait`, the task must be work that its owner started or polled in its last steps and did not run again.
 */
function isAwaited(session: Session, task: Task, suggestsWait: boolean): boolean {
  if (task.kind === 'agent') return true;
  const isUse = (entry: WorkLogEntry): boolean =>
    entry.type === 'call' && (entry.id === task.callId || entry.taskId === task.id);
  if (!session.workLog.some(isUse)) return false;
  const role = getTaskRole(session, task);
  if (suggestsWait || role !== 'work') return suggestsWait && role !== 'server';
  const laterCalls = getCallsAfter(session, isUse).filter(({ subagent }) => subagent === task.subagent);
  return !hasContinuedWork(laterCalls) && !laterCalls.some((call) => isRerun(session, call, task));
}

/** True if `call` succeeded with the programs of `task`, and did not become a terminated task itself. */
function isRerun(session: Session, call: LoggedCall, task: Task): boolean {
  if (call.outcome !== 'ok' || call.command === undefined) return false;
  if (session.tasks.values().some(({ callId, end }) => callId === call.id && end?.status !== 'completed')) return false;
  const programs = getCommandFacts(task)?.workers ?? [];
  const rerunPrograms = getCommandFacts(call)?.workers ?? [];
  return (
    call.command === task.command || (programs.length > 0 && programs.every((name) => rerunPrograms.includes(name)))
  );
}

/** A subagent's tasks are killed when it reports, and its parent is not told. */
function findLostSubagentWork(session: Session): Abandonment | undefined {
  const reports = session.workLog.filter((entry) => entry.type === 'subagent-report');
  for (const report of new Map(reports.map((entry) => [entry.callId, entry])).values()) {
    const laterCalls = getCallsAfter(session, (entry) => entry === report).filter((call) => !call.subagent);
    const isDelegatedAgain = laterCalls.some(({ id }) => reports.some(({ callId }) => callId === id));
    const abandonment =
      isDelegatedAgain || hasContinuedWork(laterCalls) ? undefined : checkReport(session, report, laterCalls);
    if (abandonment) return abandonment;
  }
  return undefined;
}

function checkReport(session: Session, report: SubagentReport, laterCalls: LoggedCall[]): Abandonment | undefined {
  const tasks = [...session.tasks.values()].filter(({ subagent }) => subagent === report.callId);
  if (tasks.length === 0) {
    // A session file does not show a subagent's tasks, so the wording must suffice.
    if (laterCalls.length > 0) return undefined;
    const { confidence, sentence } = classifyReport(report);
    return confidence >= WAIT_CONFIDENCE.confident ? { cause: 'subagent-wait', task: undefined, sentence } : undefined;
  }
  const killedTasks = tasks.filter((task) => wasTerminated(task) && !wasStoppedByModel(session, task));
  if (killedTasks.length === 0) return undefined;
  const { confidence, sentence } = classifyReport(report);
  const task = killedTasks.find(
    (candidate) =>
      isAwaited(session, candidate, confidence >= WAIT_CONFIDENCE.weak) &&
      // Any check by the parent replaces a wait, but only a rerun replaces work.
      !laterCalls.some((call) => getTaskRole(session, candidate) === 'watcher' || isRerun(session, call, candidate)),
  );
  return task && { cause: 'subagent-wait', task, sentence };
}

/** True if a tool call stopped `task`, or its termination is too old for the log to show the cause. */
function wasStoppedByModel({ workLog }: Session, task: Task): boolean {
  const isLogged = workLog.some((entry) => entry.type === 'task-termination' && entry.task === task);
  return (
    !isLogged || workLog.some((entry) => entry.type === 'call' && entry.kind === 'read' && entry.taskId === task.id)
  );
}

/** Finds a wait that was terminated before the final message, after which the agent did no further work. */
function findGivenUpWait(session: Session, turn: Turn): Abandonment | undefined {
  const entry = session.workLog.findLast((candidate) => isTerminatedWait(session, candidate, turn));
  if (entry?.type !== 'task-termination' && entry?.type !== 'call') return undefined;
  const laterCalls = getCallsAfter(session, (other) => other === entry);
  if (hasContinuedWork(laterCalls) || laterCalls.length > MAX_FINAL_CHECK_COUNT) return undefined;
  const message = getMessageEnding(turn);
  const sentence = message.kind === 'unfinished' ? message.sentence : undefined;
  if (entry.type === 'call')
    return sentence === undefined ? undefined : { cause: 'gave-up-call', call: entry, sentence };
  const { task } = entry;
  // With no successful call since the CLI's limit ended the wait, nothing can have shown that it came true.
  const hasDoneNothing =
    task.end?.status === 'killed' &&
    laterCalls.every(({ outcome }) => outcome !== 'ok') &&
    findWaitingTurn(session, task);
  const hasGivenUp = sentence !== undefined || (hasDoneNothing && message.kind !== 'finished');
  return hasGivenUp ? { cause: 'gave-up-task', task, sentence } : undefined;
}

function isTerminatedWait(session: Session, entry: WorkLogEntry, finalTurn: Turn): boolean {
  if (entry.type === 'call')
    return (
      (entry.outcome === 'timed-out' || entry.wasStopped === true) &&
      !entry.subagent &&
      getCommandRole(entry) !== 'server'
    );
  if (entry.type !== 'task-termination' || entry.task.subagent !== undefined) return false;
  const { task } = entry;
  if (finalTurn.end?.liveTasks.includes(task) || wasStoppedByModel(session, task)) return false;
  if (getTaskRole(session, task) === 'server') return false;
  const turn = findWaitingTurn(session, task);
  // A task that was alive at a message that reported finished work was no longer needed.
  return (
    !turn ||
    (classifyTurnEnd(turn)?.confidence ?? 0) >= WAIT_CONFIDENCE.weak ||
    getMessageEnding(turn).kind === 'unfinished'
  );
}

/** The last turn that ended while `task` was alive. */
const findWaitingTurn = ({ turns }: Session, task: Task): Turn | undefined =>
  turns.findLast(({ end }) => end?.liveTasks.includes(task));
