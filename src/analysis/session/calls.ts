import type { CallEnded, CallStarted } from '../../core/events.js';
import { getReadOnlyFacts, isWatcher } from './operations.js';
import { takeUnassignedUsage } from './repetition/detector.js';
import { haveSameArguments } from './repetition/steps.js';
import { type Call, pushBounded, type Session, setBounded, type TranscriptPosition } from './state.js';
import { hasMovedToBackground } from './tasks.js';
import { continueTurn } from './turns.js';
import { clearWaitTimer, clearWaitTimers, findPolledTask, isWaitRestart } from './waits.js';
import { appendToWorkLog, setCallOutcome } from './work-log.js';

const MAX_PAST_COMMAND_COUNT = 400;
/** A read that repeats one of this many preceding calls is a poll. */
const MAX_POLL_CYCLE_LENGTH = 3;

export function startCall(session: Session, event: CallStarted, position: TranscriptPosition): void {
  const call: Call = {
    form: 'call',
    id: event.callId,
    event,
    at: position.at,
    line: position.line,
    command: event.command,
    description: event.description,
    deadlineMs: event.timeoutMs,
    readOnlyFacts: undefined,
    matchesPrefilter: undefined,
    facts: undefined,
    hasObservedProcesses: false,
    usage: takeUnassignedUsage(session),
  };
  if (event.subagent === undefined) {
    const turn = continueTurn(session, position);
    turn.text = undefined;
    turn.hasMutatingCall ||= event.kind !== 'read';
    updatePollingState(session, call);
  } else {
    // A subagent's tool call is progress, regardless of how long the subagent has run.
    for (const task of session.liveTasks) if (task.kind === 'agent') clearWaitTimer(session, task);
    clearDelegationTimers(session);
  }
  setBounded(session.calls, call.id, call);
  if (event.observed) return;
  const { id, command, at, line } = call;
  const { tool, kind, subagent } = event;
  const taskId = findPolledTask(session, call)?.id;
  appendToWorkLog(session, { type: 'call', id, command, at, line, tool, kind, subagent, taskId, outcome: undefined });
}

export function endCall(session: Session, event: CallEnded, position: TranscriptPosition): Call | undefined {
  const call = session.calls.get(event.callId);
  if (!call) return undefined;
  session.calls.delete(call.id);
  setCallOutcome(session, call.id, event.outcome);
  if (call.command !== undefined && (session.isMonitoredLive || session.keepsPastCommands)) {
    pushBounded(session.pastCommands, { ...call, endedAt: position.at }, MAX_PAST_COMMAND_COUNT);
  }
  if (event.outcome === 'ok' && session.waitTimers.size > 0 && !hasMovedToBackground(session, call))
    clearWaitTimer(session, call);
  if (call.event.subagent !== undefined || call.event.observed) return call;
  // Notifications of tasks that ended during the call are delivered with this result.
  session.resumePending = false;
  return call;
}

/** Classifies `call`: a poll runs the wait timers, a read pauses them, and any other call resets them. */
function updatePollingState(session: Session, call: Call): void {
  const { kind } = call.event;
  const { polling, waitTimers } = session;
  const isWaiting = session.liveTasks.size > 0 || waitTimers.size > 0;
  const targetTask = findPolledTask(session, call);
  const recentSteps = session.repetition.threads.get(undefined)?.steps.slice(-MAX_POLL_CYCLE_LENGTH) ?? [];
  const isRepeated =
    isWaiting &&
    recentSteps.some(({ subject }) => subject.form === 'call' && haveSameArguments(subject.event, call.event));
  // Most commands do not need to be parsed.
  const needsParse =
    isRepeated || polling || waitTimers.size > 0 || (isWaiting && /sleep|timeout/.test(call.command ?? ''));
  const readOnlyFacts = needsParse ? getReadOnlyFacts(call) : undefined;
  const isReadOnly = kind === 'read' || readOnlyFacts !== undefined;
  if (
    kind === 'poll' ||
    kind === 'sleep' ||
    targetTask ||
    (readOnlyFacts?.sleepMs ?? 0) > 0 ||
    (isReadOnly && isRepeated)
  ) {
    // A sleep or a read between the polls of a watcher belongs to the same wait.
    const task = targetTask ?? (polling?.task && isWatcher(polling.task) ? polling.task : undefined);
    session.polling = { task, count: polling && polling.task === task ? polling.count + 1 : 1, paused: false };
  } else if (isReadOnly) {
    if (polling) polling.paused = true;
  } else if (waitTimers.size > 0 && isWaitRestart(session, call)) session.polling = undefined;
  else clearWaitTimers(session);
}

function clearDelegationTimers(session: Session): void {
  if (session.waitTimers.size === 0) return;
  for (const call of session.calls.values()) if (call.event.kind === 'other') clearWaitTimer(session, call);
}
