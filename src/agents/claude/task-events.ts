import type { TaskKind, TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { toTaskEndStatus } from './notifications.js';
import type { ReaderState } from './reader-state.js';

/** The stream's `task_*` records. Returns whether `name` was one of them. */
export function readTaskEvent(
  name: unknown,
  record: JsonRecord,
  state: ReaderState,
  events: TranscriptEvent[],
): boolean {
  if (name === 'background_tasks_changed') {
    const tasks = asArray(record.tasks).map(asRecord);
    state.announcesTasks = true;
    for (const task of tasks) pushTaskStarted(task, events);
    events.push({ type: 'tasks-listed', taskIds: tasks.map((task) => asString(task.task_id) ?? '') });
    return true;
  }
  // A `tool_progress` without `subagent_retry` is a heartbeat, which a hung call also sends.
  if (name === 'tool_progress' && record.subagent_retry) {
    events.push({ type: 'retry', delayMs: asNumber(asRecord(record.subagent_retry).retry_delay_ms) });
    return true;
  }
  const taskId = asString(record.task_id);
  if (taskId === undefined) return false;
  const patch = asRecord(record.patch);
  const pushTaskEnded = (status: unknown): void => {
    const end = toTaskEndStatus(status);
    if (end) events.push({ type: 'task-ended', taskId, status: end });
  };
  switch (name) {
    case 'task_started':
      state.announcesTasks = true;
      if (isInBackground(record, state)) pushTaskStarted(inferTaskOrigin(record, state), events, true);
      else state.foregroundTasks.set(taskId, record);
      return true;
    case 'task_updated':
      if (patch.is_backgrounded === true) pushTaskStarted(state.foregroundTasks.get(taskId) ?? record, events);
      pushTaskEnded(patch.status);
      return true;
    case 'task_notification':
    case 'task_completed':
    case 'task_failed':
    case 'task_cancelled':
      state.foregroundTasks.delete(taskId);
      pushTaskEnded(record.status ?? (name === 'task_notification' ? undefined : name.slice('task_'.length)));
      events.push(...readBackgroundReport(record, state));
      return true;
    case 'task_progress':
      events.push({ type: 'activity' });
      return true;
    default:
      return false;
  }
}

/** The `summary` of a background subagent's notification is its final message. */
function readBackgroundReport(record: JsonRecord, state: ReaderState): TranscriptEvent[] {
  const callId = asString(record.tool_use_id);
  const isSubagent = state.startedTasks.get(asString(record.task_id) ?? '') === 'agent';
  if (!isSubagent || callId === undefined || record.status !== 'completed') return [];
  return [{ type: 'subagent-reported', callId, text: asString(record.summary) ?? '' }];
}

/** Most of these records are for commands in the foreground, and older versions do not say which. */
function isInBackground(record: JsonRecord, state: ReaderState): boolean {
  if (typeof record.is_backgrounded === 'boolean') return record.is_backgrounded;
  const callId = asString(record.tool_use_id);
  if (callId === undefined) return true;
  const call = state.calls.get(callId);
  // With no matching call, it is a subagent's command, or the log has no tool calls.
  return call ? call.background === true : !state.hasCalls;
}

/** Trimmed logs omit `tool_use_id` or the calls. If a command has no description, `description` holds the command. */
function inferTaskOrigin(task: JsonRecord, state: ReaderState): JsonRecord {
  if (!state.hasCalls && /[;\n]\s*done\b/.test(asString(task.description) ?? ''))
    return { command: task.description, ...task };
  if (task.tool_use_id !== undefined) return task;
  return { ...task, tool_use_id: [...state.calls.values()].findLast((call) => call.background)?.callId };
}

function pushTaskStarted(task: JsonRecord, events: TranscriptEvent[], restarted = false): void {
  const taskId = asString(task.task_id);
  if (taskId === undefined || task.ambient === true || task.skip_transcript === true) return;
  events.push({
    type: 'task-started',
    taskId,
    kind: toTaskKind(asString(task.task_type) ?? 'local_bash'),
    callId: asString(task.tool_use_id),
    command: asString(task.command),
    description: asString(task.description),
    restarted,
  });
}

export function toTaskKind(type: string): TaskKind {
  if (type.includes('bash')) return 'shell';
  if (type.includes('monitor')) return 'monitor';
  return /agent|workflow|teammate/.test(type) ? 'agent' : 'other';
}
