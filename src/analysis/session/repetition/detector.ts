import type { CallEnded, SessionEvent } from '../../../core/events.js';
import { type Call, pushBounded, type Session, setBounded, type TranscriptPosition } from '../state.js';
import { hasMovedToBackground } from '../tasks.js';
import { getLastTurn } from '../turns.js';
import { addUsage, subtractUsage, type Usage } from '../usage.js';
import { getBlockingOperations } from '../waits.js';
import { getConcurrentWork } from './concurrent-work.js';
import type { RepeatSequence, Step, StepSubject, Thread } from './state.js';
import { areNoOps, findRepeatedStep, haveSameArguments, isReadOnly } from './steps.js';

/** A cycle of up to this many distinct steps counts as repetition. */
const MAX_CYCLE_LENGTH = 8;
/** A sequence in which no step occurs this often is normal, and is not kept after it ends. */
export const MIN_REPEAT_COUNT = 3;
/** A call or a hook that takes this long is a pause. */
const MIN_PAUSE_MS = 2000;
/** Time between steps beyond this and the call's own duration is not the agent's: a suspended laptop, a schedule. */
const MAX_STEP_GAP_MS = 5 * 60_000;
const SLEEP_COMMAND = /\bsleep\s+(?!0(?![.\d]))\S/;

/** Updates `session.repetition` for `event`. Must run before the event is applied to the rest of the session. */
export function trackRepetition(session: Session, event: SessionEvent, position: TranscriptPosition): void {
  switch (event.type) {
    case 'call-ended': {
      const call = session.calls.get(event.callId);
      if (!call || call.event.observed) return;
      if (!hasMovedToBackground(session, call)) endThread(session, call.id);
      recordStep(session, call, call, event);
      return;
    }
    case 'turn-ended':
      if (event.interrupted) endThread(session, undefined);
      else if (!event.error) recordFinalMessage(session, position, event.text);
      return;
    case 'turn-started':
    case 'turn-continued': {
      recordFinalMessage(session, position);
      const thread = getThread(session, undefined);
      const gapMs = getMsSince(session, session.lastModelEventAt);
      if (gapMs >= MIN_PAUSE_MS && thread.sequence) thread.sequence.unpausedCount = 0;
      if (event.type === 'turn-started') thread.hasNewInput ||= gapMs > MAX_STEP_GAP_MS || expectsInput(session);
      else {
        thread.hasNewInput = false;
        if (thread.sequence) thread.sequence.isForced = true;
      }
      return;
    }
    case 'task-ended': {
      const task = session.tasks.get(event.taskId);
      if (!task || task.end) return;
      for (const id of [task.id, task.callId ?? task.id]) endThread(session, id);
      resetLimitCounters(session);
      return;
    }
    case 'action':
      if (event.action.type === 'stop-task') endThread(session, undefined);
      return;
    case 'agent-started':
      for (const id of session.repetition.threads.keys()) endThread(session, id);
  }
}

/** Returns the usage since the previous call to this function, so that each request belongs to one step. */
export function takeUnassignedUsage({ repetition, usage }: Session): Usage {
  const unassigned = subtractUsage(usage.requests, repetition.assignedUsage);
  repetition.assignedUsage = usage.requests;
  return unassigned;
}

export const isRepeating = ({ repetition }: Session): boolean =>
  repetition.threads.values().some(({ sequence }) => sequence !== undefined);

/** True if a hook or a goal has rejected the main thread's final message before, and so will again. */
export const isInForcedLoop = ({ repetition }: Session): boolean =>
  repetition.threads.get(undefined)?.sequence?.isForced === true;

/** True if the next turn is started by a person, a host, a task's notification or a schedule. */
const expectsInput = ({ hasExternalInput, resumePending, liveTasks }: Session): boolean =>
  hasExternalInput || resumePending || liveTasks.values().some(({ kind }) => kind !== 'shell');

const getMsSince = ({ now }: Session, at: number | undefined): number =>
  now === undefined || at === undefined ? 0 : Math.max(0, now - at);

function getThread({ repetition: { threads } }: Session, id: string | undefined): Thread {
  if (!threads.has(id))
    setBounded(threads, id, { steps: [], sequence: undefined, lastStepAt: undefined, hasNewInput: false });
  return threads.get(id) as Thread;
}

function endThread(session: Session, id: string | undefined): void {
  const thread = session.repetition.threads.get(id);
  if (thread) endSequence(session, thread);
  session.repetition.threads.delete(id);
}

function endSequence({ repetition: { sequences } }: Session, thread: Thread): void {
  if (!thread.sequence) return;
  const index = thread.sequence.count < MIN_REPEAT_COUNT ? sequences.lastIndexOf(thread.sequence) : -1;
  if (index >= 0) sequences.splice(index, 1);
  thread.sequence = undefined;
  for (const step of thread.steps) step.count = 1;
}

/** The session has made progress, so no thread that is repeating has held it up until now. */
function resetLimitCounters({ repetition }: Session): void {
  for (const { sequence } of repetition.threads.values())
    if (sequence) sequence.unpausedCount = sequence.idleMs = sequence.workMs = 0;
}

function recordFinalMessage(session: Session, position: TranscriptPosition, eventText?: string): void {
  const turn = getLastTurn(session);
  const text = eventText || turn?.text;
  if (turn && !turn.end && text)
    recordStep(session, { form: 'message', text }, { at: position.at, line: turn.textLine ?? position.line });
}

function recordStep(session: Session, subject: StepSubject, position: TranscriptPosition, result?: CallEnded): void {
  const subagent = subject.form === 'call' ? subject.event.subagent : undefined;
  if (session.repetition.threads.get(subagent)?.hasNewInput) endThread(session, subagent);
  const thread = getThread(session, subagent);
  const { steps } = thread;
  const usage = subject.form === 'call' ? subject.usage : takeUnassignedUsage(session);
  const repeated = findRepeatedStep(steps, subject, result);
  if (repeated) {
    thread.sequence ??= startSequence(session, repeated, subagent);
    extendSequence(session, thread.sequence, repeated, subject, usage);
    updateLimitCounters(session, thread, thread.sequence, subject, result);
    steps.splice(steps.indexOf(repeated), 1);
  } else {
    endSequence(session, thread);
    resetLimitCounters(session);
    if (steps.length === MAX_CYCLE_LENGTH) steps.shift();
  }
  const { at, line } = position;
  steps.push({ subject: repeated?.subject ?? subject, result, count: repeated?.count ?? 1, at, line });
  thread.lastStepAt = session.now;
}

function startSequence(session: Session, { subject, at, line }: Step, subagent: string | undefined): RepeatSequence {
  const sequence: RepeatSequence = {
    id: `${++session.repetition.sequenceCount}`,
    subagent,
    at,
    line,
    subject,
    count: 1,
    cycle: [],
    hasVaryingNoOps: false,
    isForced: false,
    poll: undefined,
    isBesideWork: true,
    endedAt: undefined,
    usage: { tokens: 0, costUsd: 0 },
    unpausedCount: 0,
    idleMs: 0,
    workMs: 0,
  };
  pushBounded(session.repetition.sequences, sequence);
  return sequence;
}

function extendSequence(
  session: Session,
  sequence: RepeatSequence,
  step: Step,
  subject: StepSubject,
  usage: Usage,
): void {
  if (++step.count === 2) sequence.cycle.push(step.subject);
  if (step.count > sequence.count) Object.assign(sequence, { subject: step.subject, count: step.count });
  sequence.endedAt = session.now;
  sequence.usage = addUsage(sequence.usage, usage);
  if (subject.form !== 'call' || step.subject.form !== 'call') return;
  sequence.hasVaryingNoOps ||= !haveSameArguments(step.subject.event, subject.event) && areNoOps(step.subject, subject);
  const polling = sequence.subagent === undefined && !session.polling?.paused ? session.polling : undefined;
  const task = polling?.task ?? session.tasks.get(subject.event.taskId ?? '');
  if (polling || subject.event.kind === 'poll' || (hasSleep(subject) && isReadOnly(subject)))
    sequence.poll = { task: sequence.poll?.task ?? task };
}

function updateLimitCounters(
  session: Session,
  thread: Thread,
  sequence: RepeatSequence,
  subject: StepSubject,
  result: CallEnded | undefined,
): void {
  const call = subject.form === 'call' ? subject : undefined;
  const durationMs = getMsSince(session, call?.at);
  // With a person present, a call that does not sleep may have been waiting for permission.
  const countedMs = session.hasExternalInput && call && !hasSleep(call) ? 0 : durationMs;
  const stepMs =
    countedMs + Math.min(Math.max(0, getMsSince(session, thread.lastStepAt) - durationMs), MAX_STEP_GAP_MS);
  const isSlow = call !== undefined && durationMs >= MIN_PAUSE_MS;
  const isOwnWork = isSlow && result?.outcome === 'ok' && !hasSleep(call) && !isReadOnly(call);
  const concurrentWork = getConcurrentWork(session, sequence);
  const work = concurrentWork === 'none' && isOwnWork ? 'unbounded' : concurrentWork;
  const isPause = isSlow || (call !== undefined && (hasSleep(call) || isUntimedWait(call)));
  sequence.isBesideWork &&= concurrentWork !== 'none';
  sequence.unpausedCount = isPause || work !== 'none' ? 0 : sequence.unpausedCount + 1;
  if (isPollingTask(session, sequence)) return;
  if (work === 'none') sequence.idleMs += stepMs;
  else if (work === 'unbounded') sequence.workMs += stepMs;
}

const hasSleep = ({ event, command = '' }: Call): boolean => event.kind === 'sleep' || SLEEP_COMMAND.test(command);

/** In a log without times, a poll that was allowed to block is assumed to have done so. */
const isUntimedWait = ({ at, event }: Call): boolean => at === undefined && event.kind === 'poll' && !!event.timeoutMs;

/** The time that the main thread spends polling a task belongs to that task's wait timer. */
const isPollingTask = (session: Session, { subagent }: RepeatSequence): boolean =>
  subagent === undefined &&
  session.polling?.paused === false &&
  getBlockingOperations(session).some(({ form }) => form === 'task');
