import type { TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { RecordReader } from '../agent.js';
import { readDenial, readResultDenials } from './denials.js';
import { readError } from './errors.js';
import { readAssistant, readUser } from './messages.js';
import {
  createInferredTask,
  createTurnEndedEvent,
  readDelivery,
  readQueueOperation,
  toTaskEndStatus,
} from './notifications.js';
import { fromPythonSdk } from './python-sdk.js';
import { createReaderState, type ReaderState } from './reader-state.js';
import { RESUME_HOOK, STOP_HOOK } from './record-filters.js';
import { readTaskEvent, toTaskKind } from './task-events.js';
import { extractText } from './tool-results.js';
import { readTotals } from './usage.js';

const HEADLESS_ENTRYPOINT = /^sdk|github-action$/;
/** Any other `terminal_reason` of a successful `result` means that the turn is incomplete. */
const COMPLETED_TERMINAL_REASONS = new Set<unknown>([
  undefined,
  'completed',
  'stop_hook_prevented',
  'hook_stopped',
  'conversation_ended',
]);

/** Reads both of Claude Code's formats: `--output-format stream-json`, and session files. */
export function createReader(): RecordReader {
  const states = new Map<string | undefined, ReaderState>();
  let lastId: string | undefined;
  let lastUuid: unknown;
  const readRecord: RecordReader = (record) => {
    const sessionId = asString(record.session_id ?? record.sessionId);
    const id = sessionId ?? lastId;
    const state = states.get(id) ?? states.get(undefined) ?? createReaderState();
    const at = asTime(record.timestamp ?? record.written_at);
    const events: TranscriptEvent[] = [];
    const isEvent = readEvents(record, state, at, events);
    // `scan` skips these records without parsing them.
    if (!isEvent && record.type === 'progress') return undefined;
    // A fork's file begins with a copy of its history, under the previous session id.
    const previousSessionId =
      id !== lastId && lastUuid !== undefined && record.parentUuid === lastUuid ? lastId : undefined;
    lastUuid = record.uuid ?? lastUuid;
    if (previousSessionId !== undefined) events.unshift({ type: 'session-info', launch: true });
    else if (!isEvent) return undefined;
    if (id !== lastId || states.size === 0) {
      states.delete(undefined);
      states.set(id, state);
      lastId = id;
    }
    return { sessionId, previousSessionId, at, events };
  };
  return (record) => {
    const mayBeFlat = record.message === undefined && record.isSidechain === undefined;
    return readRecord((mayBeFlat && fromPythonSdk(record)) || record);
  };
}

/** Returns whether the record is an event of Claude Code's. Bookkeeping records are not. */
function readEvents(
  record: JsonRecord,
  state: ReaderState,
  at: number | undefined,
  events: TranscriptEvent[],
): boolean {
  switch (record.type) {
    case 'assistant':
    case 'user':
      if (!isRecord(record.message) || record.message.content === undefined) return false;
      readSessionInfo(record, state, events);
      if (record.type === 'user') readUser(record, state, at, events);
      else readAssistant(record, state, events);
      return true;
    case 'system':
      return readSystem(record, state, events);
    case 'result':
      return readResult(record, state, events);
    case 'queue-operation':
      readQueueOperation(record.operation, extractText(record.content), state, events);
      return events.length > 0;
    case 'progress':
      if (record.isSidechain !== true) readHook(asRecord(record.data).hookName, state, events);
      return events.length > 0;
    case 'attachment':
      readAttachment(asRecord(record.attachment), state, events);
      return events.length > 0;
    case 'cost-state':
      events.push(readTotals(record), { type: 'session-closed' });
      return state.hasMainRecords;
    case 'rate_limit_event': {
      const { status, resetsAt } = asRecord(record.rate_limit_info);
      state.quotaResetsAt = status === 'rejected' && typeof resetsAt === 'number' ? resetsAt * 1000 : undefined;
      return false;
    }
    case 'stream_event':
      if (asRecord(record.event).type !== 'ping') events.push({ type: 'activity' });
      return record.session_id !== undefined;
    default:
      return readTaskEvent(record.type, record, state, events);
  }
}

function readSessionInfo(record: JsonRecord, state: ReaderState, events: TranscriptEvent[]): void {
  const version = asString(record.version);
  if (version === undefined || version === state.version) return;
  const interactive = !HEADLESS_ENTRYPOINT.test(asString(record.entrypoint) ?? '');
  // A different version implies a new process.
  const launch = state.version !== undefined && record.isSidechain !== true;
  events.push({ type: 'session-info', version, cwd: asString(record.cwd), interactive, launch });
  state.version = version;
}

function readSystem(record: JsonRecord, state: ReaderState, events: TranscriptEvent[]): boolean {
  if (record.isSidechain === true && state.hasMainRecords) return false;
  switch (record.subtype) {
    case 'init':
      state.version = asString(record.claude_code_version);
      state.hasText = state.hasActivity = false;
      events.push({
        type: 'session-info',
        version: state.version,
        model: asString(record.model),
        cwd: asString(record.cwd),
      });
      events.push({ type: 'turn-started' });
      return true;
    case 'permission_denied':
      events.push(...readDenial(record, state));
      return true;
    case 'api_retry':
    case 'api_error':
      events.push({
        type: 'retry',
        delayMs: asNumber(record.retry_delay_ms ?? record.retryInMs),
        error: readError(record, 'retrying', state.quotaResetsAt),
      });
      return true;
    case 'turn_duration':
    case 'stop_hook_summary':
    case 'away_summary':
      // Some versions leave every `stop_reason` in a session file empty.
      if (state.hasActivity)
        events.push(
          createTurnEndedEvent(state, Boolean(record.pendingBackgroundAgentCount || record.pendingWorkflowCount)),
        );
      return true;
    case 'session_state_changed':
      if (record.state === 'idle' && state.hasText) events.push(createTurnEndedEvent(state));
      return events.length > 0;
    case 'agents_killed':
      for (const [taskId, kind] of state.startedTasks)
        if (kind === 'agent') events.push({ type: 'task-ended', taskId, status: 'ended' });
      return events.length > 0;
    case 'thinking_tokens':
    case 'compact_boundary':
    case 'hook_started':
    case 'hook_progress':
    case 'hook_response':
    case 'status':
      events.push({ type: 'activity' });
      return record.session_id !== undefined || record.sessionId !== undefined;
    default:
      return readTaskEvent(record.subtype, record, state, events);
  }
}

function readResult(record: JsonRecord, state: ReaderState, events: TranscriptEvent[]): boolean {
  const subtype = asString(record.subtype);
  const text = asString(record.result);
  if (subtype === undefined && (text === undefined || (record.session_id ?? record.is_error) === undefined))
    return false;
  events.push(readTotals(record), ...readResultDenials(record, state));
  const reason = asString(record.terminal_reason);
  const failed = record.is_error === true || subtype?.startsWith('error');
  if (failed ? reason?.startsWith('aborted') : !COMPLETED_TERMINAL_REASONS.has(reason)) {
    events.push({ type: 'turn-ended', interrupted: true });
  } else if (failed) {
    events.push({ type: 'turn-ended', error: readError(record, text, state.quotaResetsAt) });
  } else if (text || state.hasActivity || record.num_turns !== 0) {
    // A deferred result carries an earlier turn's text. A result with no turns begins a resumed run.
    const structuredText = isRecord(record.structured_output) ? JSON.stringify(record.structured_output) : undefined;
    events.push({ type: 'turn-ended', text: structuredText ?? (state.hasText ? undefined : text) });
  }
  return true;
}

/** In some versions the start of a hook is the only trace of a turn's end, or of a new process. */
function readHook(name: unknown, state: ReaderState, events: TranscriptEvent[]): void {
  if (name === RESUME_HOOK) events.push({ type: 'session-info', launch: true });
  if (name === STOP_HOOK && state.hasActivity) events.push(createTurnEndedEvent(state));
}

function readAttachment(attachment: JsonRecord, state: ReaderState, events: TranscriptEvent[]): void {
  const { type, taskId } = attachment;
  if (type === 'queued_command') readDelivery(extractText(attachment.prompt), state, events);
  if (attachment.hookName === RESUME_HOOK) readHook(RESUME_HOOK, state, events);
  if (type !== 'task_status' || typeof taskId !== 'string') return;
  const status = toTaskEndStatus(attachment.status);
  if (status) events.push({ type: 'task-ended', taskId, status });
  // After a compaction, this is a new file's only record of the tasks that were running.
  else events.push(createInferredTask(taskId, toTaskKind(asString(attachment.taskType) ?? '')));
}
