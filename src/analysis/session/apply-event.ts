import type { EventStamp, SessionEvent, TranscriptEvent } from '../../core/events.js';
import { endCall, startCall } from './calls.js';
import { applyHostEvent, resetProcessState } from './host-events.js';
import { matchesHazardPrefilter } from './operations.js';
import { trackRepetition } from './repetition/detector.js';
import type { Call, Session, TranscriptPosition } from './state.js';
import { dropTasks, endTask, endUnlistedTasks, hasMovedToBackground, startTask } from './tasks.js';
import { classifyTurnEnd, continueTurn, endTurn, getLastTurn, setTurnText, startTurn } from './turns.js';
import { addRequest, reconcileTotals } from './usage.js';
import { advanceWaitTimers, clearWaitTimers } from './waits.js';
import { appendToWorkLog, setCallOutcome } from './work-log.js';

/**
 * Applies `event` to `session` in place. It reads no clock and has no other side effect, so the same events give the
 * same state in `scan`, `watch` and `run`.
 */
export function applyEvent(session: Session, event: SessionEvent, stamp: EventStamp = {}): void {
  if (event.type === 'tick') session.isMonitoredLive = true;
  if (event.type === 'tick' && event.paused && stamp.at !== undefined) skipPausedTime(session, stamp.at);
  if (stamp.at !== undefined) advanceTime(session, stamp.at, event);
  const position: TranscriptPosition = { at: stamp.at ?? session.now, line: stamp.line };
  trackRepetition(session, event, position);
  switch (event.type) {
    case 'usage':
      addRequest(session.usage, event);
      return;
    case 'totals': {
      const previousTurnTasks = session.turns[session.turns.length - 2]?.end?.liveTasks;
      if (reconcileTotals(session.usage, event) && previousTurnTasks)
        dropTasks(session, previousTurnTasks, getLastTurn(session) ?? position);
      return;
    }
    case 'session-info':
      session.hasSessionInfo = true;
      session.version = event.version ?? session.version;
      session.model = event.model ?? session.model;
      session.cwd = event.cwd ?? session.cwd;
      if (!session.ownsAgent) session.hasExternalInput = event.interactive ?? session.hasExternalInput;
      if (event.launch) resetProcessState(session, position);
      return;
    case 'session-closed': {
      const end = getLastTurn(session)?.end;
      if (end) end.closed = true;
      return;
    }
    case 'activity':
      session.lastActivityAt = session.now;
      return;
    case 'retry':
      session.retrying = true;
      session.retryError = event.error;
      session.retryDelayMs += event.delayMs ?? 0;
      session.maxRetryDelayMs = Math.max(session.maxRetryDelayMs, event.delayMs ?? 0);
      return;
    case 'tick':
    case 'process-sample':
    case 'action':
    case 'agent-started':
    case 'agent-exited':
    case 'input-ended':
    case 'silence-observed':
    case 'records-lost':
    case 'input-resumed':
    case 'session-identified':
    case 'process-attached':
    case 'process-detached':
      applyHostEvent(session, event, position);
      return;
    default:
      session.lastEventAt = session.lastActivityAt = session.now;
      session.retrying = false;
      session.retryDelayMs = session.maxRetryDelayMs = 0;
      applyProgressEvent(session, event, position);
  }
}

function applyProgressEvent(session: Session, event: TranscriptEvent, position: TranscriptPosition): void {
  switch (event.type) {
    case 'task-started':
      startTask(session, event, position);
      return;
    case 'task-ended':
      endTask(session, event.taskId, event.status, position);
      return;
    case 'call-denied':
      if (!setCallOutcome(session, event.callId, 'denied'))
        appendToWorkLog(session, { type: 'denial', tool: event.tool });
      return;
    case 'subagent-reported':
      appendToWorkLog(session, { type: 'subagent-report', callId: event.callId, text: event.text });
      return;
    case 'tasks-listed':
      endUnlistedTasks(session, event.taskIds, position);
      return;
    case 'turn-started':
      applyTurnStart(session, position);
      break;
    case 'turn-continued':
      continueTurn(session, position).text = undefined;
      break;
    case 'text':
      setTurnText(continueTurn(session, position), event.text, position.line, event.append);
      break;
    case 'call-started':
      startCall(session, event, position);
      break;
    case 'call-ended':
      // A shell's exit does not show that the agent has handled it.
      if (endCall(session, event, position)?.event.observed) return;
      break;
    case 'turn-ended':
      endTurn(session, event, position);
      break;
  }
  session.taskStoppedAt = undefined;
  session.lastModelEventAt = session.now;
}

function applyTurnStart(session: Session, position: TranscriptPosition): void {
  const turn = getLastTurn(session);
  // A prompt is often recorded twice, and more can be queued before the model responds.
  if (turn && !turn.end && turn.text === undefined) return;
  if (turn && !turn.end) endTurn(session, { type: 'turn-ended' }, position);
  for (const task of session.liveTasks) {
    const isDue =
      task.kind === 'wakeup' && (task.at ?? 0) + (task.deadlineMs ?? 0) <= (session.now ?? Infinity) + 60_000;
    if (isDue && !task.endUnobservable) endTask(session, task.id, 'completed', position);
  }
  // Time until the next external prompt is not wait time, unless the agent ended on a passive wait and was monitored
  // live: in a saved log, the gap may be a system suspend.
  if (
    session.hasExternalInput &&
    session.waitTimers.size > 0 &&
    turn &&
    !(session.isMonitoredLive && classifyTurnEnd(turn)?.passive)
  )
    clearWaitTimers(session);
  session.polling = undefined;
  // With no task to wake the agent, this turn answers a new prompt.
  if (!session.resumePending && session.liveTasks.size === 0) session.workLog = [];
  session.usage.totalAtRestart ??= session.usage.total;
  startTurn(session, position);
}

function advanceTime(session: Session, at: number, event: SessionEvent): void {
  const previousTime = session.now;
  session.startedAt ??= at;
  if (previousTime !== undefined && at <= previousTime) return;
  session.now = at;
  if (previousTime === undefined || session.phase !== 'live') return;
  // The timer of a wait that has just succeeded would be deleted immediately.
  const endedCall = event.type === 'call-ended' && event.outcome === 'ok' ? session.calls.get(event.callId) : undefined;
  const completedCall = endedCall && !hasMovedToBackground(session, endedCall) ? endedCall : undefined;
  if (mayBeBlocked(session, completedCall)) advanceWaitTimers(session, previousTime, at, completedCall);
}

function skipPausedTime(session: Session, at: number): void {
  const skippedMs = Math.max(0, at - (session.now ?? at));
  for (const timeKey of ['lastEventAt', 'lastActivityAt', 'launchedAt', 'taskStoppedAt'] as const) {
    if (session[timeKey] !== undefined) session[timeKey] += skippedMs;
  }
  for (const thread of session.repetition.threads.values())
    if (thread.lastStepAt !== undefined) thread.lastStepAt += skippedMs;
  session.now = at;
}

/** Lets a scan skip parsing ordinary commands, whose deadlines can expire only in a live session. */
function mayBeBlocked(
  { liveTasks, calls, isMonitoredLive, waitTimers }: Session,
  completedCall: Call | undefined,
): boolean {
  if (liveTasks.size > 0 || isMonitoredLive || waitTimers.size > 0) return true;
  for (const call of calls.values()) if (call !== completedCall && matchesHazardPrefilter(call)) return true;
  return false;
}
